// What the page reads of the server's replies. A log of the Python original lacks the optional fields.

/** Left, top, right and bottom, as fractions of a page. */
type Box = [number, number, number, number];

interface Origin {
  file: string;
  page: number | null;
  page_label?: string;
  line: number | null;
  headings?: string[];
  locator?: Record<string, unknown>;
  ocr?: boolean;
  doubtful?: boolean;
}

interface TableCell {
  section?: string;
  row: string;
  column: string;
  scale: string | null;
  unit: string | null;
  text?: string;
}

interface Citation {
  number?: number;
  source: string;
  locator: Record<string, unknown>;
  value?: unknown;
  quote?: string;
  grounding?: "source" | "artifact" | "tool" | null;
  origin?: Origin | null;
  cell?: TableCell;
  mark?: "struck" | "hidden";
  query?: { sql: string; table: number; rows_covered: number; table_rows: number };
}

/** `start` and `end` count code points. */
interface Finding {
  kind: string;
  text: string;
  reason: string;
  start: number;
  end: number;
}

interface TableExcerpt {
  before: string;
  header: string[][];
  rows_above: number;
  rows: { cells: string[]; cited?: number[] }[];
  rows_below: number;
  after: string;
}

interface Original {
  name: string;
  page: number | null;
  pages: number | null;
  boxes: Box[];
}

interface Passage {
  status: "current" | "edited" | "file_changed" | "file_gone" | "changed" | "gone" | "withheld" | "quote_only";
  note: string | null;
  before: string;
  match: string;
  after: string;
  table?: TableExcerpt;
  doubtful_words?: string[];
  original?: Original;
  masked: boolean;
}

interface AnswerMetadata {
  usage?: { total: number };
  cost_usd?: number | null;
  stop_reason?: string | null;
  unsupported?: string[];
  findings?: Finding[];
  sources?: Citation[];
  calculations?: { expression: string; value: number }[];
  unread?: { files: number; pages: number };
  withheld?: boolean;
  no_progress?: boolean;
  last_turn?: boolean;
}

type RunEvent = { session_id: string; seq: number } & (
  | { type: "user_query"; query: string; setup?: { provenance?: { scope?: string[] } } }
  | { type: "tool_call"; call_id: string; name: string; args: unknown }
  | { type: "tool_result"; call_id: string; result: unknown; truncated: boolean; failure?: string }
  | ({ type: "clarification"; question: string; candidates: string[] } & AnswerMetadata)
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
  excerpt?: string;
}

interface Health {
  name: string;
  model: string;
  saves_sessions: boolean;
  max_upload_bytes: number | null;
}

interface Me {
  /** Null if the server has no users. The rest is then absent. */
  user: { id: string; name: string; groups: string[] } | null;
  spent_today: { runs: number; cost_usd: number };
  daily_budget: { runs: number | null; cost_usd: number | null };
}

/** The body of a reply other than 2xx. */
interface Problem {
  detail?: string | { msg: string }[];
  sign_in?: string;
  over_budget?: true;
}

interface LibraryDocument {
  source: string;
  name: string;
  container?: string;
  status: "ready" | "failed" | "unsupported" | "withdrawn";
  pages: number | null;
  warnings: string[];
}

interface IngestStatus {
  revision: string | null;
  waiting: string[];
  passed_over: string[];
  progress: { done: number; total: number; scanned_pages: number } | null;
  stopped: "over_budget" | "failed" | null;
}

interface GridRequest {
  questions: string[];
  scope: string[];
  max_cost?: number;
  dry_run?: boolean;
}

interface GridCell {
  document: number;
  question: number;
  status: "answered" | "not_found" | "failed" | "not_asked";
  answer: string;
  value: string;
  citations: Citation[];
  findings: Finding[];
  error: string | null;
  session_id: string | null;
}

interface GridTable {
  questions: string[];
  rows: { name: string; unread?: string; cells: GridCell[] }[];
}

type GridEvent =
  | { type: "grid"; table: GridTable; estimate: { documents: number; to_ask: number; cost_usd: number | null } }
  | { type: "cell"; cell: GridCell }
  | { type: "done"; cost_usd: number | null; over_budget: boolean; files: { xlsx: string; csv: string } }
  | { type: "error" };
