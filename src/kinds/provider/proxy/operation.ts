// The AWS calls that the provider makes for one read, plan or apply of one resource.

import type { Aws } from "../../../aws/aws.ts";
import { stableMessage } from "../../../aws/errors.ts";
import type { HttpReply } from "../../../aws/replies.ts";
import type { Api, Caller, Limit } from "../../../model/api.ts";
import { detailsOf, Failure, type FailureDetails } from "../../../model/failure.ts";
import { StoreError } from "../../../model/store.ts";
import { refusal } from "./errors.ts";
import type { AwsCall } from "./request.ts";
import { type Answer, sendUpstream } from "./upstream.ts";

/** Lets a create record its calls, and answer them again when it is resumed. */
export interface Recorder {
  /** The reply to give in place of sending the call. */
  replay(call: AwsCall): HttpReply | undefined;
  /** Sends the call by `send`, and stores what it must before and after. */
  record(call: AwsCall, send: () => Promise<Answer>): Promise<Answer>;
}

export interface OperationOptions {
  /** Which calls are sent. The rest are refused, unless the recorder answers them. */
  readonly allows: "nothing" | "reads" | "writes";
  readonly recorder?: Recorder;
  /** The code of a refused write that ends the operation, where the provider would retry it without a word. */
  readonly stopsAt?: string;
}

/** The rates that AWS publishes for a whole service. The others adapt when they are throttled. */
const RATES: Readonly<Record<string, Limit>> = { route53: { name: "all", perSecond: 5 } };
const GLOBAL = /^(iam|route53|cloudfront|organizations)$/;

function apiOf({ service, action, region }: AwsCall): Api {
  return { service, action, region: GLOBAL.test(service) ? undefined : region, rate: RATES[service] };
}

/** Sends a call within the caller's rate limits, which also learn of its errors. An error reply is returned, not thrown. */
export async function sendLimited(caller: Caller, call: AwsCall, send: () => Promise<Answer>): Promise<Answer> {
  let answer: Answer | undefined;
  try {
    return await caller.read(apiOf(call), async () => {
      answer = await send();
      if (answer.failure) throw new Failure(answer.failure);
      return answer;
    });
  } catch (error) {
    if (answer) return answer;
    throw error;
  }
}

export class Operation {
  /** Whether some write has taken effect, or may have. */
  mayHaveWritten = false;
  readonly #aws: Aws;
  readonly #caller: Caller;
  readonly #options: OperationOptions;
  /** The failure of each action whose latest call failed, the latest last. */
  readonly #failures = new Map<string, FailureDetails>();
  /** The calls that have not been answered yet. */
  readonly #inFlight = new Map<AwsCall, Promise<unknown>>();
  /** Once it is set, nothing more is sent. */
  #fatal: Error | undefined;

  constructor(aws: Aws, caller: Caller, options: OperationOptions) {
    this.#aws = aws;
    this.#caller = caller;
    this.#options = options;
  }

  async handle(call: AwsCall): Promise<HttpReply> {
    const { allows, recorder } = this.#options;
    const replayed = recorder?.replay(call);
    if (replayed) return replayed;
    if (this.#fatal || allows === "nothing") return refusal(call);
    if (call.isWrite && allows !== "writes") {
      const message = `the provider tried to call ${call.service}:${call.action} while it was only to read, so evenkeel refused`;
      this.#note(call, { class: "permanent", message, remedy: "If that action only reads, please report this." });
      return refusal(call);
    }
    const sending = this.#send(call);
    this.#inFlight.set(call, sending);
    return sending.finally(() => this.#inFlight.delete(call));
  }

  /** Resolves when every write that has left has been answered and recorded. */
  async drain(): Promise<void> {
    await Promise.all([...this.#inFlight].filter(([call]) => call.isWrite).map(([, sending]) => sending));
  }

  /** Resolves at the next moment when no call is in flight. */
  async betweenCalls(): Promise<void> {
    while (this.#inFlight.size > 0) await Promise.allSettled(this.#inFlight.values());
  }

  /**
   * Throws why the provider's result cannot be used. The provider ignores some errors, so the result of a call that
   * did not fail by its account is refused too, if a read was throttled or never answered.
   */
  check(errors: readonly string[], isAbsent: boolean): void {
    if (this.#fatal instanceof StoreError) throw this.#fatal;
    const text = errors.join("; ");
    const failures = [...this.#failures.values()].reverse();
    const isBlamed = ({ code }: FailureDetails): boolean => code === undefined || text.includes(code);
    const isUnreliable = (failure: FailureDetails): boolean =>
      this.#options.allows === "reads" &&
      (failure.class === "throttled" ||
        failure.class === "transient" ||
        failure.code === undefined ||
        (isAbsent && failure.remedy !== undefined));
    const details = this.#fatal ? detailsOf(this.#fatal) : failures.find(errors.length > 0 ? isBlamed : isUnreliable);
    if (details) throw new Failure({ ...details, outcomeUnknown: this.mayHaveWritten });
  }

  /** For an error that no AWS call explains. */
  failureOf(errors: readonly string[]): Failure {
    const message = stableMessage(errors.join("; ").replace(/\s+/g, " "));
    const isTimeout = /timeout while waiting|context (deadline exceeded|canceled)/.test(message);
    return new Failure({ class: isTimeout ? "transient" : "permanent", message, outcomeUnknown: this.mayHaveWritten });
  }

  async #send(call: AwsCall): Promise<HttpReply> {
    const { recorder } = this.#options;
    const send = (): Promise<Answer> => sendUpstream(this.#aws, call);
    const record = (): Promise<Answer> =>
      (recorder?.record(call, send) ?? send()).catch((error: unknown) => {
        if (error instanceof StoreError) this.#fatal = error;
        throw error;
      });
    let answer: Partial<Answer>;
    try {
      answer = await sendLimited(this.#caller, call, record);
    } catch (error) {
      answer = { failure: detailsOf(error) };
    }
    const { reply = refusal(call), failure } = answer;
    this.#note(call, failure);
    if (!call.isWrite) return reply;
    this.mayHaveWritten ||= !failure || failure.outcomeUnknown === true;
    const isFinal = failure?.code !== undefined && failure.code === this.#options.stopsAt;
    if (!failure || !(failure.outcomeUnknown || isFinal)) return reply;
    // The provider has loops of its own that would send it again.
    this.#fatal ??= new Failure(failure);
    return refusal(call);
  }

  #note({ action }: AwsCall, failure: FailureDetails | undefined): void {
    this.#failures.delete(action);
    if (failure) this.#failures.set(action, failure);
  }
}
