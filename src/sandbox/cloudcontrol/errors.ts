import { AwsError } from "../errors.ts";
import { uuidFrom } from "../names.ts";

/** C6: how a handler fails. A mutation reports it inside a progress event, and a read as an exception. */
export class HandlerFailure extends Error {
  readonly errorCode: string;
  /** C7: the resource that was in the way. */
  readonly identifier: string | undefined;

  constructor(errorCode: string, message: string, identifier?: string) {
    super(message);
    this.errorCode = errorCode;
    this.identifier = identifier;
  }
}

export function notFound(typeName: string, identifier: string): HandlerFailure {
  return new HandlerFailure(
    "NotFound",
    `Resource of type '${typeName}' with identifier '${identifier}' was not found.`,
  );
}

export function alreadyExists(typeName: string, identifier: string): HandlerFailure {
  const message = `Resource of type '${typeName}' with identifier '${identifier}' already exists.`;
  return new HandlerFailure("AlreadyExists", message, identifier);
}

export function invalidRequest(message: string): HandlerFailure {
  return new HandlerFailure("InvalidRequest", `Invalid request provided: ${message}`);
}

const EXCEPTIONS: Readonly<Record<string, readonly [code: string, status?: number]>> = {
  NotFound: ["ResourceNotFoundException"],
  Throttling: ["ThrottlingException"],
  InvalidRequest: ["InvalidRequestException"],
  AccessDenied: ["AccessDeniedException"],
  ServiceLimitExceeded: ["ServiceLimitExceededException"],
  ResourceConflict: ["ResourceConflictException", 409],
  ServiceInternalError: ["ServiceInternalErrorException", 502],
};

/** C8: runs a handler while the client waits. */
export function answering<T>(typeName: string, handle: () => T): T {
  try {
    return handle();
  } catch (error) {
    if (!(error instanceof HandlerFailure)) throw error;
    const { errorCode, message } = error;
    const [code, status] = EXCEPTIONS[errorCode] ?? ["GeneralServiceException"];
    throw new AwsError(
      code,
      `${typeName} Handler returned status FAILED: ${message} ` +
        `(HandlerErrorCode: ${errorCode}, RequestToken: ${uuidFrom(message)})`,
      status,
    );
  }
}
