openapi: 3.1.0
info:
  title: reigner
  description: Asks a project's agent, and reads its sessions. Fields and event types may be added.
security: [{ token: [] }, {}]

paths:
  /health:
    get:
      operationId: health
      summary: Whether the server is up and, for a caller with the token, what it serves
      responses:
        "200":
          description: The server is up.
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties:
                  status: { const: ok }
                  name: { type: string }
                  model: { type: string, description: provider/name }
                  saves_sessions: { type: boolean, description: "If false, a new session cannot be continued" }
                  profile: { $ref: "#/components/schemas/Profile" }
                scope:
                  type: [array, "null"]
                  items: { type: string, minLength: 1 }
                  description: Globs of paths below the source folder. With none, a session keeps the scope that it has.
        "400": &malformed { $ref: "#/components/responses/Malformed" }
        "403": &forbidden { $ref: "#/components/responses/Forbidden" }
  /run:
    post:
      operationId: run
      summary: Ask a question, and stream the events of its round
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [query]
              properties:
                query: { type: string, minLength: 1 }
                session_id: { type: [string, "null"], description: The whole id of a session to continue. }
                profile: { $ref: "#/components/schemas/Profile" }
      responses:
        "200":
          description: >-
            Server-sent events, each named for its type, with an Event as its data. The first is user_query, and the
            last is final_answer, clarification or error. Closing the stream cancels the run.
          content:
            text/event-stream:
              schema: { $ref: "#/components/schemas/Event" }
        <<: &refusals
          "400": *malformed
          "401": { $ref: "#/components/responses/NoToken" }
          "403": *forbidden
          "408": { $ref: "#/components/responses/Slow" }
          "413": { $ref: "#/components/responses/TooLarge" }
          "500": { $ref: "#/components/responses/Internal" }
        "404": &missing { $ref: "#/components/responses/NotFound" }
        "409":
          description: The session is in use by another run.
          content: &problem { application/json: { schema: { $ref: "#/components/schemas/Problem" } } }
        "422": &invalid { $ref: "#/components/responses/Invalid" }
        "429": { description: The server is at its limit of runs., content: *problem }
        "503": { description: The server is shutting down., content: *problem }
  /sessions:
    get:
      operationId: listSessions
      summary: Every saved session, in the order of their ids
      responses:
        "200":
          description: The sessions.
          content:
            application/json:
              schema:
                type: object
                required: [sessions]
                properties:
                  sessions: { type: array, items: { $ref: "#/components/schemas/Session" } }
        <<: *refusals
  /sessions/{id}/events:
    get:
      operationId: listEvents
      summary: A session's events, even while it runs
      parameters:
        - &id { name: id, in: path, required: true, description: A session's whole id., schema: { type: string } }
        - { name: limit, in: query, description: Only the last so many., schema: { type: integer, minimum: 1 } }
      responses:
        "200":
          description: The events, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [session_id, total, truncated, events]
                properties:
                  session_id: { type: string }
                  total: { type: integer }
                  truncated: { type: boolean }
                  events: { type: array, items: { $ref: "#/components/schemas/Event" } }
        <<: *refusals
        "404": *missing
        "422": *invalid
  /sessions/{id}/fork:
    post:
      operationId: fork
      summary: Save a new session with rounds 1 to at_turn of this one, or with all of them
      parameters: [*id]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                at_turn: { type: [integer, "null"], minimum: -1, not: { const: 0 }, description: "-1 or none for all." }
      responses:
        "200":
          description: The new session.
          content: { application/json: { schema: { $ref: "#/components/schemas/Session" } } }
        <<: *refusals
        "404": *missing
        "422": *invalid
  /sessions/{id}/steer:
    post:
      operationId: steer
      summary: Add a message before the model's next turn; the stream then has a steering event, or unread_steering if it came too late
      parameters: [*id]
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [message], properties: { message: { type: string, minLength: 1 } } }
      responses:
        "202": &accepted
          description: The run has been told.
          content: { application/json: { schema: { type: object, required: [ok], properties: { ok: { const: true } } } } }
        <<: *refusals
        "404": *missing
        "409": &idle { description: The session is not running on this server., content: *problem }
        "422": *invalid
  /sessions/{id}/cancel:
    post:
      operationId: cancel
      summary: Stop a run, whose stream then ends with an error event
      parameters: [*id]
      responses: { "202": *accepted, <<: *refusals, "404": *missing, "409": *idle }
  /sessions/{id}/citations/{n}:
    get:
      operationId: openCitation
      summary: The passage that [n] cites, split around the quote
      parameters: [*id, { name: "n", in: path, required: true, schema: { type: integer, minimum: 1 } }]
      responses:
        "200":
          description: The citation, and its source as it is today.
          content: { application/json: { schema: { $ref: "#/components/schemas/Passage" } } }
        <<: *refusals
        "404": *missing
        "422": *invalid
  /openapi.json:
    get:
      operationId: openapi
      summary: This document
      responses:
        "200": { description: This document., content: { application/json: { schema: { type: object } } } }
        <<: *refusals

components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: "REIGNER_SERVER_TOKEN, if the server has one." }
  responses:
    Malformed: { description: "The Host header, or the body, cannot be read.", content: *problem }
    NoToken: { description: The token is missing or wrong., content: *problem }
    Forbidden: { description: "The host, the origin or the profile is not allowed.", content: *problem }
    NotFound: { description: There is no such session or citation., content: *problem }
    Slow: { description: The body did not arrive in time., content: *problem }
    TooLarge: { description: "The body is over 1 MiB, or over 64 KiB of steering would be waiting.", content: *problem }
    Invalid: { description: "A field is wrong, or the session's log cannot be used.", content: *problem }
    Internal: { description: The server failed. Its log says why., content: *problem }
  schemas:
    Profile:
      description: Which tools a run may call. The server's own is the default, and the most that may be asked for.
      enum: [eval, read_only, full]
    Problem:
      type: object
      required: [detail]
      properties:
        detail:
          oneOf:
            - type: string
            - type: array
              items:
                type: object
                required: [type, loc, msg]
                properties:
                  type: { type: string }
                  loc: { type: array, items: { type: string } }
                  msg: { type: string }
                  input: {}
    Usage:
      type: object
      required: [prompt, completion, cached, cache_read, cache_write, total]
      additionalProperties: { type: integer }
    Session:
      type: object
      required: [session_id, parent_id, title, created, last_updated, event_count, schema_version, round_count]
      properties:
        session_id: { type: string }
        parent_id: { type: [string, "null"] }
        title: { type: [string, "null"] }
        created: { type: string, format: date-time }
        last_updated: { type: string, format: date-time }
        event_count: { type: integer }
        schema_version: { type: integer }
        round_count: { type: integer }
        model: { type: [string, "null"] }
        scope: { type: array, items: { type: string }, description: The globs that its latest round was limited to. }
        usage: { $ref: "#/components/schemas/Usage" }
        cost_usd: { type: [number, "null"] }
    Citation:
      type: object
      required: [source, locator, value]
      properties:
        number: { type: integer }
        source: { type: string }
        locator: { type: object }
        value: {}
        quote: { type: string }
        grounding: { enum: [source, artifact, tool, null] }
        origin:
          description: The place in the raw file, where that is known.
          type: object
          required: [file, page, line, sha256]
          properties:
            file: { type: string }
            page: { type: [integer, "null"] }
            line: { type: [integer, "null"] }
            headings: { type: array, items: { type: string } }
            sha256: { type: string }
    Passage:
      allOf: [{ $ref: "#/components/schemas/Citation" }]
      required: [number, quote, grounding, status, note, before, match, after]
      properties:
        status:
          description: Only current and edited have surroundings. With the others, match is the saved quote.
          enum: [current, edited, changed, gone, withheld, quote_only]
        note: { type: [string, "null"], description: "What the status means, for a reader." }
        before: { type: string }
        match: { type: string }
        after: { type: string }
    Event:
      description: Each field after ts belongs to the types that its description names.
      type: object
      required: [type, seq, session_id, turn, ts]
      properties:
        type:
          type: string
          examples: [user_query, tool_call, tool_result, citation, final_answer, clarification, error, steering, unread_steering, compaction, oracle]
        seq: { type: integer, description: From 0 through the session; -1 on an event that is not in its log. }
        session_id: { type: string }
        turn: { type: integer }
        ts: { type: string, format: date-time }
        query: { type: string, description: user_query }
        name: { type: string, description: tool_call }
        args: { description: tool_call }
        call_id: { type: string, description: "tool_call, tool_result" }
        result: { description: tool_result }
        truncated: { type: boolean, description: tool_result }
        cached: { type: boolean, description: tool_result }
        question: { type: string, description: clarification }
        candidates: { type: array, items: { type: string }, description: clarification }
        unsupported: { type: array, items: { type: string }, description: clarification }
        sources: { type: array, items: { $ref: "#/components/schemas/Citation" }, description: clarification }
        error: { type: string, description: error }
        recoverable: { type: boolean, description: error }
        message: { type: string, description: "steering, unread_steering" }
        level: { type: integer, description: compaction }
        reason: { type: string, description: oracle }
        text: { type: string, description: final_answer }
        metadata:
          description: final_answer
          type: object
          properties:
            usage: { $ref: "#/components/schemas/Usage" }
            cost_usd: { type: [number, "null"] }
            unsupported: { type: array, items: { type: string } }
            sources: { type: array, items: { $ref: "#/components/schemas/Citation" } }
            unread:
              description: What could not be read, if the answer marks no citation.
              type: object
              properties: { files: { type: integer }, pages: { type: integer } }
      if: { properties: { type: { const: citation } } }
      then: { $ref: "#/components/schemas/Citation" }
