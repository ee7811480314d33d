import { AwsError } from "../errors.ts";

export function constraintViolation(reason: string, message: string): AwsError {
  return new AwsError("ConstraintViolationException", message, 400, reason);
}

export function invalidInput(reason: string, message: string): AwsError {
  return new AwsError("InvalidInputException", message, 400, reason);
}

/** `what` is the start of the error code, such as "SourceParent". */
export function notFound(what: string, id: string): AwsError {
  return new AwsError(`${what}NotFoundException`, `We can't find the ${what} that you specified: ${id}`);
}
