// What the page reads of the server's replies. A log of the Python original lacks the optional fields.

interface Origin {
  file: string;
  page: number | null;
  line: number | null;
  headings?: string[];
  locator?: Record<string, unknown>;
}

interface Citation {
  number?: number;
  source: string;
  locator: Record<string, unknown>;
  quote?: string;
  grounding?: "source" | "artifact" | "tool" | null;
  origin?: Origin | null;
}

interface Passage {
  status: "current" | "edited" | "changed" | "gone" | "withheld" | "quote_only";
  note: string | null;
  before: string;
  match: string;
  after: string;
}

interface AnswerMetadata {
  usage?: { total: number };
  cost_usd?: number | null;
  stop_reason?: string | null;
  unsupported?: string[];
  sources?: Citation[];
  calculations?: { expression: string; value: number }[];
  unread?: { files: number; pages: number };
  withheld?: boolean;
  no_progress?: boolean;
  last_turn?: boolean;
}

type RunEvent = { session_id: string } & (
  | { type: "user_query"; query: string }
  | { type: "tool_call"; call_id: string; name: string; args: unknown }
  | { type: "tool_result"; call_id: string; result: unknown; truncated: boolean; failure?: string }
  | { type: "clarification"; question: string; candidates: string[]; unsupported?: string[]; sources?: Citation[] }
  | { type: "final_answer"; text: string; metadata: AnswerMetadata }
  | { type: "error"; error: string }
  | { type: "compaction" }
  | { type: "oracle"; to_model: string; reason: string }
  | { type: "steering"; message: string }
);

interface SessionMeta {
  session_id: string;
  parent_id: string | null;
  title: string | null;
  last_updated: string;
}
