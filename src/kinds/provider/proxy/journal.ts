// A create may make several writes, and the provider cannot resume one. So each write is stored before it is sent, and its
// reply before the provider sees it. To finish a create, the provider runs it again and is given the stored replies.

import type { HttpReply } from "../../../aws/replies.ts";
import { detailsOf } from "../../../model/failure.ts";
import type { Journal, JournalEntry } from "../private-state.ts";
import { identifiersIn } from "./identifiers.ts";
import type { Recorder } from "./operation.ts";
import type { AwsCall } from "./request.ts";
import type { Answer } from "./upstream.ts";

/** How a repeated write is refused if the first try had worked. IAM's limit is that of one role in a profile. */
const ALREADY_DONE = /Already|Duplicate|Exists|^LimitExceeded$|InvalidPermission\.NotFound/;
const MOST_READS = 20;
const EMPTY_SUCCESS: HttpReply = { statusCode: 200, headers: {}, body: Buffer.alloc(0) };

export const writesIn = ({ calls }: Journal): JournalEntry[] => calls.filter(({ isWrite }) => isWrite);

/** Whether AWS is known to have accepted one of its writes. */
export const wasAccepted = (journal: Journal): boolean => writesIn(journal).some(({ reply }) => reply !== undefined);

function holds({ request: { body, headers } }: AwsCall, text: string): boolean {
  return [text, encodeURIComponent(text), text.replaceAll("/", "\\/")].some(
    (form) => body.includes(form) || headers["x-amz-tagging"]?.includes(form),
  );
}

export interface JournalOptions {
  readonly ownerTag?: string;
  now(): number;
  save(journal: Journal): Promise<void>;
}

export class JournalRecorder implements Recorder {
  #journal: Journal;
  readonly #options: JournalOptions;
  /** The entries of the earlier try that this one has not come to yet. */
  readonly #ahead: Set<JournalEntry>;
  #hasWritten = false;

  constructor(journal: Journal, options: JournalOptions) {
    this.#journal = journal;
    this.#options = options;
    this.#ahead = new Set(journal.calls);
  }

  get journal(): Journal {
    return this.#journal;
  }

  /** Reads before the first write are replayed too, since some check that the resource does not exist. */
  replay(call: AwsCall): HttpReply | undefined {
    const entry = call.isWrite || !this.#hasWritten ? this.#next(call) : undefined;
    if (!entry?.reply) return undefined;
    this.#ahead.delete(entry);
    this.#hasWritten ||= call.isWrite;
    return { statusCode: entry.reply.status, headers: { ...entry.reply.headers }, body: Buffer.from(entry.reply.body) };
  }

  async record(call: AwsCall, send: () => Promise<Answer>): Promise<Answer> {
    const entry = { action: call.action, isWrite: call.isWrite, at: this.#options.now() };
    if (call.isWrite) return this.#write(call, entry, send);
    const answer = await send();
    const isDefinite = !answer.failure || answer.failure.class === "permanent";
    if (isDefinite && writesIn(this.#journal).length === 0 && this.#journal.calls.length < MOST_READS)
      this.#replace(undefined, { ...entry, reply: identifiersIn(answer.reply) });
    return answer;
  }

  async #write(call: AwsCall, entry: JournalEntry, send: () => Promise<Answer>): Promise<Answer> {
    const { ownerTag, save } = this.#options;
    const unanswered = this.#next(call);
    if (unanswered) this.#ahead.delete(unanswered);
    if (!wasAccepted(this.#journal))
      this.#journal = {
        ...this.#journal,
        ownerTag: ownerTag !== undefined && holds(call, ownerTag) ? ownerTag : undefined,
      };
    await save(this.#replace(unanswered, entry));
    let answer = await send().catch(async (error: unknown) => {
      if (!detailsOf(error).outcomeUnknown) await save(this.#replace(entry, unanswered));
      throw error;
    });
    if (unanswered && ALREADY_DONE.test(answer.failure?.code ?? "")) answer = { reply: EMPTY_SUCCESS };
    const { reply, failure } = answer;
    this.#hasWritten ||= !failure;
    if (!failure?.outcomeUnknown)
      await save(this.#replace(entry, failure ? unanswered : { ...entry, reply: identifiersIn(reply) }));
    return answer;
  }

  #next({ action }: AwsCall): JournalEntry | undefined {
    return [...this.#ahead].find((entry) => entry.action === action);
  }

  /** Adds without `old`, and removes without `entry`. */
  #replace(old: JournalEntry | undefined, entry: JournalEntry | undefined): Journal {
    const { calls } = this.#journal;
    const replaced = old ? calls.map((one) => (one === old ? entry : one)) : [...calls, entry];
    this.#journal = { ...this.#journal, calls: replaced.filter((one) => one !== undefined) };
    return this.#journal;
  }
}
