import { millisecondsOf } from "../model/duration.ts";
import { API_ERROR } from "./symbols.ts";

/**
 * - `throttled`: the API wants fewer calls. All calls to it slow down.
 * - `busy`: the resource is not as it was read. It is read again shortly.
 * - `transient`: it may well work next time. Tries back off. `passing` means the same.
 * - `quota`: it will not work before `retryAfter`.
 * - `permanent`: it will not work until a person changes something. It is tried once an hour.
 */
export type ErrorClass = "throttled" | "busy" | "passing" | "quota" | "permanent" | "transient";

export interface ApiErrorOptions {
  readonly class: ErrorClass;
  /** The least time until the next try: a duration such as `10m`, a number of milliseconds, or `never`. */
  readonly retryAfter?: string | number;
  /** What a person can do about it. */
  readonly remedy?: string;
  /** Whether a write may have taken effect all the same. Unless given, that is assumed of a `transient` error. */
  readonly outcomeUnknown?: boolean;
}

const CLASSES: readonly ErrorClass[] = ["throttled", "busy", "transient", "passing", "quota", "permanent"];

function classOf(status: number): ErrorClass {
  if (status === 429) return "throttled";
  if (status === 409 || status === 412 || status === 423) return "busy";
  return status >= 500 || status === 408 ? "passing" : "permanent";
}

/** The header gives either seconds or a date. */
function delayIn(header: string | null): number | undefined {
  const delay = /^\d+$/.test(header ?? "") ? Number(header) * 1000 : Date.parse(header ?? "") - Date.now();
  return delay > 0 ? delay : undefined;
}

/** What a custom kind throws to say how an error is to be retried. Anything else counts as transient, with an unknown outcome. */
export class ApiError extends Error {
  override readonly name: string = "ApiError";
  readonly options: ApiErrorOptions;

  /** The message is shown in status, so it should hold no secret, and be the same each time. */
  constructor(message: string, options: ApiErrorOptions) {
    super(message);
    if (!CLASSES.includes(options?.class))
      throw new TypeError(`An ApiError needs a class, one of ${CLASSES.join(", ")}. Its message was: ${message}`);
    const { retryAfter = 0 } = options;
    if (retryAfter !== "never" && typeof retryAfter !== "number" && millisecondsOf(retryAfter) === undefined)
      throw new TypeError(
        `An ApiError's retryAfter must be a duration such as "10m", milliseconds, or "never". Its message was: ${message}`,
      );
    Object.defineProperty(this, API_ERROR, { value: true });
    this.options = options;
  }

  /** Classes an HTTP reply by its status, and passes on its `Retry-After`. */
  static fromResponse(
    response: {
      readonly status: number;
      readonly statusText: string;
      readonly headers: { get(name: string): string | null };
    },
    message?: string,
  ): ApiError {
    const { status, statusText, headers } = response;
    return new ApiError(message ?? `HTTP ${status} ${statusText}`.trim(), {
      class: classOf(status),
      retryAfter: delayIn(headers.get("retry-after")),
    });
  }
}
