/** An error reply, as opposed to a call that got none. */
export interface Refusal {
  readonly code: string;
  readonly message: string;
  readonly status: number;
}

export function refusalOf(error: unknown): Refusal | undefined {
  if (!(error instanceof Error && "$fault" in error)) return undefined;
  const { $metadata } = error as { $metadata?: { httpStatusCode?: number } };
  return { code: error.name, message: error.message, status: $metadata?.httpStatusCode ?? 0 };
}

export function describeError(error: unknown): string {
  const refusal = refusalOf(error);
  if (refusal) return `${refusal.code}: ${refusal.message}`;
  return error instanceof Error ? error.message : String(error);
}

/** The cooldown of deletion protection has the same code, but is a rule (D20). */
export function isThrottle({ code, message }: Refusal): boolean {
  return /^(Throttling|TooManyRequests)/.test(code) && !message.includes("Deletion protection");
}

/** It says nothing about any rule, and waiting does not help. */
export function isDenial({ code }: Refusal): boolean {
  return /^(AccessDenied|ExpiredToken|UnrecognizedClient|InvalidClientTokenId|InvalidSignature)/.test(code);
}

const TRANSIENT = [
  /^ResourceInUseException: (?!.*already exists)/,
  /^(ConcurrentUpdate|FailedResourceAccess|ContinuousBackupsUnavailable)Exception/,
  /tags are being updated|modified within the previous|Unable to assume IAM role|No scalable target registered/,
];

/** The resource is busy, or an earlier write has not shown yet. */
export function isTransient({ code, message, status }: Refusal): boolean {
  return status >= 500 || TRANSIENT.some((pattern) => pattern.test(`${code}: ${message}`));
}

export async function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (/^(Resource|Object)NotFoundException$/.test(refusalOf(error)?.code ?? "")) return undefined;
    throw error;
  }
}
