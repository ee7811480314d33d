/** A refusal that goes back to the client in AWS's own form. */
export class AwsError extends Error {
  readonly code: string;
  readonly status: number;
  /** The `Reason` member, by which Organizations tells refusals of one code apart. */
  readonly reason: string | undefined;

  constructor(code: string, message: string, status = 400, reason?: string) {
    super(message);
    this.code = code;
    this.status = status;
    this.reason = reason;
  }
}

export function validationError(message: string): AwsError {
  return new AwsError("ValidationException", message);
}
