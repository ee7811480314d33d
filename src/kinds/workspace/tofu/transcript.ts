import { stripVTControlCharacters } from "node:util";
import { digestOf, isObject, mappingIn } from "../../../model/json.ts";
import { parsedJson } from "../../../model/json-text.ts";
import { SENSITIVE } from "../../../model/sensitive.ts";
import type { Scrubber } from "../secrets/scrubber.ts";
import { withoutKeys } from "../state/state-file.ts";
import { refusesVariables } from "./variables.ts";

const MOST_ERRORS = 5;
const LONGEST_ERROR = 2000;
const PLAIN_LINES = 30;
const PROGRESS = /^(apply|provision)_(start|progress|complete|errored)$/;
/** A line of source, or of the values in it, that a plain diagnostic quotes. */
const SNIPPET = /^\s+(\d+:|[│├])/;
const QUOTED = /"(?:[^"\\]|\\.)*"/g;
/** The detail of these diagnostics is the module's own `error_message`. */
const FAILED_CONDITION = /condition failed|assertion failed|^Invalid value for variable/;
const SUPPRESSED = "(output suppressed, since the provisioner uses a secret)";

interface LockInfo {
  readonly id: string;
  readonly who: string;
  readonly createdAt: number;
}

function parsed(line: string): Record<string, unknown> | undefined {
  const event = parsedJson(line);
  return isObject(event) ? event : undefined;
}

/** Keeps the start, which says what failed, and the end, where a command's own error is. */
function clipped(text: string): string {
  const half = LONGEST_ERROR / 2;
  return text.length > LONGEST_ERROR ? `${text.slice(0, half)} … ${text.slice(-half)}` : text;
}

/** A summary of the output of one OpenTofu command, bounded in size and with secrets removed. */
export class Transcript {
  /** Whether it got as far as changing something. */
  began = false;
  /** Whether it said that it had applied everything. */
  completed = false;
  interrupted = false;
  /** Whether this version of OpenTofu takes no variables in this command. */
  refusedVariables = false;
  lock: LockInfo | undefined;
  /** Whether its first message has been seen. */
  started = false;
  /** What it has begun to create: each address as it may be shown, by a digest of the real one. */
  readonly creating = new Map<string, string>();
  /** The digests of those that it has finished creating. */
  readonly created = new Set<string>();
  readonly #errors = new Set<string>();
  /** Not scrubbed yet, since a secret may be wrapped over several lines. */
  readonly #plain: string[] = [];
  readonly #scrubber: Scrubber;

  constructor(scrubber: Scrubber) {
    this.#scrubber = scrubber;
  }

  get hasErrors(): boolean {
    return this.#errors.size > 0;
  }

  /** OpenTofu's own diagnostics, or else the last of what it printed. */
  get errorText(): string {
    const plain = this.#tidy(this.#plain.join(" "));
    return this.hasErrors ? [...this.#errors].join("; ") : clipped(plain.slice(Math.max(0, plain.indexOf("Error: "))));
  }

  /** The last of what it printed outside its JSON, unwrapped. It may hold a secret, and is never to be shown. */
  get unscrubbed(): string {
    return this.#plain.join(" ").replace(/\s+/g, " ");
  }

  /** Returns the line as progress, if it is that. */
  note(line: string): string | undefined {
    const event = parsed(line);
    this.refusedVariables ||= !this.began && refusesVariables(line);
    if (!event) {
      const text = stripVTControlCharacters(line).replace(/^[│╷╵]/, "");
      if (text.trim() && !SNIPPET.test(text)) this.#plain.push(text);
      this.#plain.splice(0, this.#plain.length - PLAIN_LINES);
      return undefined;
    }
    const { type, diagnostic, changes, hook } = event;
    this.interrupted ||= type === "log" && String(event["@message"]).includes("Interrupt received");
    this.began ||= type === "apply_start" && isObject(hook) && hook.action !== "read";
    this.completed ||= type === "change_summary" && isObject(changes) && changes.operation !== "plan";
    if (isObject(diagnostic) && diagnostic.severity === "error") this.#noteError(diagnostic);
    this.started ||= type === "version";
    if (!PROGRESS.test(String(type))) return undefined;
    const address = String(mappingIn(hook, "resource").addr);
    const isCreate = isObject(hook) && (hook.action === "create" || hook.action === "replace");
    if (isCreate && type === "apply_start") this.creating.set(digestOf(address), this.#scrubber.scrubAddress(address));
    if (isCreate && type === "apply_complete") this.created.add(digestOf(address));
    return clipped(this.#progressOf(address, String(event["@message"]), type === "provision_progress"));
  }

  #progressOf(address: string, message: string, isOutput: boolean): string {
    if (!message.startsWith(address)) return this.#tidy(message);
    const [name, rest] = [this.#scrubber.scrubAddress(address), message.slice(address.length)];
    if (isOutput && this.#provisionerUsesSecret(address)) return `${name}: ${SUPPRESSED}`;
    // An id is often one of the resource's arguments.
    const hidesId = !isOutput && this.#scrubber.isDerived(withoutKeys(address));
    return name + this.#tidy(hidesId ? rest.replace(/ \[\w+=.*\]$/s, "") : rest);
  }

  #provisionerUsesSecret(address: string): boolean {
    return ["provisioner", "connection"].some((block) => this.#scrubber.isDerived(`${withoutKeys(address)}.${block}`));
  }

  /** A diagnostic may quote a value that was computed from a secret, which no search would find. */
  #detailOf({ summary, detail = "", address, range, snippet }: Record<string, unknown>): string {
    const text = String(detail);
    if (/provisioner error/.test(String(summary)) && this.#provisionerUsesSecret(String(address)))
      return `${/exit status \d+/.exec(text)?.[0] ?? ""} ${SUPPRESSED}`;
    const values: unknown[] = isObject(snippet) && Array.isArray(snippet.values) ? snippet.values : [];
    const usesSecret = values.some(
      (value) => isObject(value) && this.#scrubber.isDerived(/^\w+\.[\w-]+/.exec(String(value.traversal))?.[0] ?? ""),
    );
    const isInVariables = this.#scrubber.hasSecrets && isObject(range) && /tfvars|^<value/.test(String(range.filename));
    const shown = FAILED_CONDITION.test(String(summary)) ? this.#scrubber.scrubParts(text) : text;
    return usesSecret || isInVariables ? this.#scrubber.scrub(shown).replace(QUOTED, SENSITIVE) : shown;
  }

  #noteError(diagnostic: Record<string, unknown>): void {
    const { summary, address, range } = diagnostic;
    const detail = this.#detailOf(diagnostic);
    const [id, who, created] = ["ID", "Who", "Created"].map(
      (name) => new RegExp(`^\\s+${name}:\\s+(.+)$`, "m").exec(detail)?.[1],
    );
    if (/state lock/.test(String(summary)))
      this.lock = { id: id ?? "", who: who ?? "", createdAt: Date.parse(created?.replace(/ [A-Z]+$/, "") ?? "") };
    const line = isObject(range) && isObject(range.start) ? `${range.filename} line ${range.start.line}` : undefined;
    const where = [address && this.#scrubber.scrubAddress(String(address)), line].filter(Boolean).join(", ");
    if (this.#errors.size < MOST_ERRORS)
      this.#errors.add(clipped(this.#tidy(`${summary}${where && ` (${where})`}${detail && `: ${detail}`}`)));
  }

  #tidy(text: string): string {
    return this.#scrubber.scrub(text).replace(/\s+/g, " ").trim();
  }
}
