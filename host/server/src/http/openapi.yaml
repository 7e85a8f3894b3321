openapi: 3.1.0
info:
  title: reigner
  description: Asks a project's agent, and reads its sessions and documents. Fields and event types may be added.
security: [{ token: [] }, {}]

paths:
  /health:
    get:
      operationId: health
      summary: Whether the server is up and, for a caller with a token, what it serves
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
                  max_upload_bytes: { type: [integer, "null"], description: Null if uploads are not allowed. }
        "400": &malformed { $ref: "#/components/responses/Malformed" }
        "403": &forbidden { $ref: "#/components/responses/Forbidden" }
        "503": &unavailable { $ref: "#/components/responses/Unavailable" }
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
                scope:
                  type: [array, "null"]
                  items: { type: string, minLength: 1 }
                  description: Globs of paths below the source folder. With none, a session keeps the scope that it has.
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
          "503": *unavailable
        "404": &missing { $ref: "#/components/responses/NotFound" }
        "409": &busy
          description: The session is in use by another run.
          content: &problem { application/json: { schema: { $ref: "#/components/schemas/Problem" } } }
        "422": &invalid { $ref: "#/components/responses/Invalid" }
        "429": &full { description: "The server is at its limit of runs, or the user at their daily budget.", content: *problem }
  /sessions:
    get:
      operationId: listSessions
      summary: The caller's saved sessions, in the order of their ids
      parameters:
        - { name: q, in: query, description: "Only those with all of these words in their title, questions or answers.", schema: { type: string } }
        - { name: all, in: query, description: "Every user's. Only an administrator may ask.", schema: { type: boolean } }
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
        "422": *invalid
  /sessions/{id}:
    patch:
      operationId: renameSession
      summary: Give a session another title
      parameters:
        - &id { name: id, in: path, required: true, description: A session's whole id., schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [title], properties: { title: { type: string, minLength: 1 } } }
      responses:
        "200":
          description: The session.
          content: { application/json: { schema: { $ref: "#/components/schemas/Session" } } }
        <<: *refusals
        "404": *missing
        "409": *busy
        "422": *invalid
    delete:
      operationId: deleteSession
      summary: Delete a session. Its forks stay
      parameters: [*id]
      responses:
        "200": &done
          description: It is done.
          content: &ok { application/json: { schema: { type: object, required: [ok], properties: { ok: { const: true } } } } }
        <<: *refusals
        "404": *missing
        "409": *busy
  /sessions/{id}/events:
    get:
      operationId: listEvents
      summary: A session's events, even while it runs
      parameters:
        - *id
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
          content: *ok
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
      parameters: [*id, &number { name: "n", in: path, required: true, schema: { type: integer, minimum: 1 } }]
      responses:
        "200":
          description: The citation, and its source as it is today.
          content: { application/json: { schema: { $ref: "#/components/schemas/Passage" } } }
        <<: *refusals
        "404": *missing
        "422": *invalid
  /sessions/{id}/citations/{n}/page.png:
    get:
      operationId: pagePicture
      summary: The cited page as it is shown. It is 403 where a hook may mask text, and 404 if the file has changed
      parameters:
        - *id
        - *number
        - { name: page, in: query, description: Another page of the same file., schema: { type: integer, minimum: 1 } }
        - { name: detail, in: query, description: 144 or 288 dots to the inch., schema: { enum: [normal, high] } }
      responses:
        "200": { description: The page., content: { image/png: {} } }
        <<: *refusals
        "404": *missing
        "422": *invalid
  /sessions/{id}/citations/{n}/original:
    get:
      operationId: originalFile
      summary: The cited raw file, as an attachment. It is refused as the page is
      parameters: [*id, *number]
      responses:
        "200": { description: The file., content: { application/octet-stream: {} } }
        <<: *refusals
        "404": *missing
        "422": *invalid
  /documents:
    get:
      operationId: listDocuments
      summary: Every raw file that an ingest has seen, read or not, in the order of their paths
      responses:
        "200":
          description: The documents.
          content:
            application/json:
              schema:
                type: object
                required: [documents]
                properties:
                  documents: { type: array, items: { $ref: "#/components/schemas/Document" } }
        <<: *refusals
  /documents/{path}:
    put:
      operationId: uploadDocument
      summary: Save a file in the source folder, and then read it. It needs --allow-upload
      parameters:
        - &path { name: path, in: path, required: true, description: "Below the source folder; it may have slashes.", schema: { type: string } }
        - { name: replace, in: query, schema: { type: boolean, default: false } }
      requestBody: { required: true, content: { application/octet-stream: {} } }
      responses:
        "200":
          description: It has replaced another file.
          content: &saved
            application/json:
              schema: { type: object, required: [name, bytes], properties: { name: { type: string }, bytes: { type: integer } } }
        "201": { description: It is saved., content: *saved }
        <<: *refusals
        "404": *missing
        "409": { description: "There is such a file, and replace was not asked for.", content: *problem }
        "422": *invalid
    delete:
      operationId: removeDocument
      summary: Delete a file from the source folder and the library. It needs --allow-upload
      parameters: [*path]
      responses: { "200": *done, <<: *refusals, "404": *missing, "422": *invalid }
  /ingest:
    get:
      operationId: ingestStatus
      summary: What --watch and --allow-upload are reading
      responses:
        "200":
          description: The state of the library.
          content:
            application/json:
              schema:
                type: object
                required: [revision, waiting, passed_over, progress, stopped]
                properties:
                  revision: { type: [string, "null"], description: It changes when the library does. Null during any ingest. }
                  waiting: { type: array, items: { type: string }, description: The uploads that have yet to be read. }
                  passed_over: { type: array, items: { type: string }, description: The uploads that are ignored or secret. }
                  progress: { type: [object, "null"], required: [done, total, scanned_pages], additionalProperties: { type: integer } }
                  stopped: { enum: [over_budget, failed, null], description: A restricted user is told only while an upload that they may read is waiting. }
        <<: *refusals
  /grid:
    post:
      operationId: grid
      summary: Ask each question of each document, and stream the cells. Those that were answered before are not asked again
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [questions]
              properties:
                questions: { type: array, minItems: 1, maxItems: 50, items: { type: string, minLength: 1 } }
                scope: { type: [array, "null"], items: { type: string, minLength: 1 } }
                max_cost: { type: [number, "null"], minimum: 0, description: In US dollars. }
                dry_run: { type: [boolean, "null"], description: Ask nothing. }
      responses:
        "200":
          description: >-
            Server-sent events: grid, with the table so far and an estimate; cell, for each as it ends; and last done,
            with cost_usd, over_budget and the files xlsx and csv in base64, or else error. Closing the stream stops it.
          content: { text/event-stream: { schema: { type: object, required: [type] } } }
        <<: *refusals
        "422": *invalid
        "429": *full
  /me:
    get:
      operationId: me
      summary: Who the caller is, and what they have spent today, by UTC
      responses:
        "200":
          description: The caller. On a server with no users, user is null and nothing else is given.
          content:
            application/json:
              schema:
                type: object
                required: [user]
                properties:
                  user:
                    type: [object, "null"]
                    required: [id, name, groups]
                    properties: { id: { type: string }, name: { type: string }, groups: { type: array, items: { type: string } } }
                  is_admin: { type: boolean }
                  spent_today: { type: object, properties: { runs: { type: integer }, cost_usd: { type: number } } }
                  daily_budget: { type: object, properties: { runs: { type: [integer, "null"] }, cost_usd: { type: [number, "null"] } } }
        <<: *refusals
  /openapi.json:
    get:
      operationId: openapi
      summary: This document
      responses:
        "200": { description: This document., content: { application/json: { schema: { type: object } } } }
        <<: *refusals

components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: "A user's token or the identity provider's access token. With no users, REIGNER_SERVER_TOKEN if it is set." }
  responses:
    Malformed: { description: "The Host header or the body cannot be read, or no document can have this path.", content: *problem }
    NoToken: { description: The token is missing or wrong., content: *problem }
    Forbidden: { description: "The host, the origin, the profile, an upload, a masked file or a session is not allowed.", content: *problem }
    NotFound: { description: "There is no such session, citation, page or document.", content: *problem }
    Slow: { description: The body did not arrive in time., content: *problem }
    TooLarge: { description: "The body is over 1 MiB, the file over --max-upload, or over 64 KiB of steering would be waiting.", content: *problem }
    Invalid: { description: "A field is wrong, or the session's log, the page or the path cannot be used.", content: *problem }
    Internal: { description: The server failed. Its log says why., content: *problem }
    Unavailable: { description: "The server is shutting down, or cannot reach its storage or its identity provider.", content: *problem }
  schemas:
    Profile:
      description: Which tools a run may call. The server's own is the default, and the most that may be asked for.
      enum: [eval, read_only, full]
    Problem:
      type: object
      required: [detail]
      properties:
        sign_in: { type: string, description: "On a 401: where a browser signs in, if there is an identity provider." }
        over_budget: { const: true, description: "On a 429: the cause is the user's daily budget." }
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
        owner: { type: string, description: The id of its user. }
        created: { type: string, format: date-time }
        last_updated: { type: string, format: date-time }
        event_count: { type: integer }
        schema_version: { type: integer }
        round_count: { type: integer }
        model: { type: [string, "null"] }
        scope: { type: array, items: { type: string }, description: The globs that its latest round was limited to. }
        usage: { $ref: "#/components/schemas/Usage" }
        cost_usd: { type: [number, "null"] }
        excerpt: { type: string, description: Where the words of a search were found. }
    Document:
      type: object
      required: [source, name, status, pages, warnings]
      properties:
        source: { type: string, description: The raw file. }
        name: { type: string, description: Its path below the source folder. }
        container: { type: string, description: The name of the file on disk that it is inside. }
        status: { enum: [ready, failed, unsupported, withdrawn] }
        pages: { type: [integer, "null"] }
        warnings: { type: array, items: { type: string }, description: "What was not read, and why." }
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
      required: [number, quote, grounding, status, note, before, match, after, masked]
      properties:
        status:
          description: Only the first four have surroundings. With the others, match is the saved quote.
          enum: [current, edited, file_changed, file_gone, changed, gone, withheld, quote_only]
        note: { type: [string, "null"], description: "What the status means, for a reader." }
        before: { type: string }
        match: { type: string }
        after: { type: string }
        table:
          description: The rows around a quote that is in a table, and the text above and below that.
          type: object
          required: [before, header, rows_above, rows, rows_below, after]
          properties:
            header: { type: array, items: &cells { type: array, items: { type: string } } }
            rows:
              type: array
              items:
                type: object
                required: [cells]
                properties:
                  cells: *cells
                  cited: { type: array, items: { type: integer }, description: "On a quoted row: the value's columns." }
        doubtful_words: { type: array, items: { type: string } }
        masked: { type: boolean, description: "A hook may hide some of the document, so there is no original." }
        original:
          description: Present if the raw file can be downloaded.
          type: object
          required: [name, page, pages, boxes]
          properties:
            page: { type: [integer, "null"], description: "The value's page today, if it can be drawn." }
            boxes: { type: array, items: { type: array, items: { type: number } } }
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
        drew_on: { type: object, description: "On a server with users: the documents that it drew on." }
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
