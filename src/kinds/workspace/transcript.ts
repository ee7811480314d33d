import { stripVTControlCharacters } from "node:util";
import { isObject } from "../../model/json.ts";

const MOST_ERRORS = 5;
const LONGEST_ERROR = 2000;
const PLAIN_LINES = 30;
const PROGRESS = /^(apply|provision)_(start|progress|complete|errored)$/;

interface LockInfo {
  readonly id: string;
  readonly who: string;
  readonly createdAt: number;
}

function parsed(line: string): Record<string, unknown> | undefined {
  try {
    const event: unknown = JSON.parse(line);
    return isObject(event) ? event : undefined;
  } catch {
    return undefined;
  }
}

/** Keeps the start, which says what failed, and the end, where a command's own complaint is. */
function clipped(text: string): string {
  const half = LONGEST_ERROR / 2;
  return text.length > LONGEST_ERROR ? `${text.slice(0, half)} … ${text.slice(-half)}` : text;
}

/** What one run of the tool has said, in bounded space and with its secrets taken out. */
export class Transcript {
  /** Whether it got as far as changing something. */
  began = false;
  /** Whether it said that it had applied everything. */
  completed = false;
  interrupted = false;
  lock: LockInfo | undefined;
  readonly #errors = new Set<string>();
  readonly #plain: string[] = [];
  readonly #scrub: (text: string) => string;

  constructor(scrub: (text: string) => string) {
    this.#scrub = scrub;
  }

  get hasErrors(): boolean {
    return this.#errors.size > 0;
  }

  /** The tool's own diagnostics, or else the last of what it printed. */
  get complaint(): string {
    const plain = this.#plain.join(" ");
    return this.hasErrors ? [...this.#errors].join("; ") : clipped(plain.slice(Math.max(0, plain.indexOf("Error: "))));
  }

  /** Returns the line as progress, if it is that. */
  note(line: string): string | undefined {
    const event = parsed(line);
    if (!event) {
      const text = this.#tidy(stripVTControlCharacters(line).replace(/^[│╷╵]/, ""));
      if (text) this.#plain.push(clipped(text));
      this.#plain.splice(0, this.#plain.length - PLAIN_LINES);
      return undefined;
    }
    const { type, diagnostic, changes, hook } = event;
    this.interrupted ||= type === "log" && String(event["@message"]).includes("Interrupt received");
    this.began ||= type === "apply_start" && isObject(hook) && hook.action !== "read";
    this.completed ||= type === "change_summary" && isObject(changes) && changes.operation !== "plan";
    if (isObject(diagnostic) && diagnostic.severity === "error") this.#noteError(diagnostic);
    return PROGRESS.test(String(type)) ? clipped(this.#tidy(String(event["@message"]))) : undefined;
  }

  #noteError({ summary, detail = "", address, range }: Record<string, unknown>): void {
    const [id, who, created] = ["ID", "Who", "Created"].map(
      (name) => new RegExp(`^\\s+${name}:\\s+(.+)$`, "m").exec(String(detail))?.[1],
    );
    if (/state lock/.test(String(summary)))
      this.lock = { id: id ?? "", who: who ?? "", createdAt: Date.parse(created?.replace(/ [A-Z]+$/, "") ?? "") };
    const line = isObject(range) && isObject(range.start) ? `${range.filename} line ${range.start.line}` : undefined;
    const where = [address, line].filter(Boolean).join(", ");
    if (this.#errors.size < MOST_ERRORS)
      this.#errors.add(clipped(this.#tidy(`${summary}${where && ` (${where})`}${detail && `: ${detail}`}`)));
  }

  #tidy(text: string): string {
    return this.#scrub(text).replace(/\s+/g, " ").trim();
  }
}
