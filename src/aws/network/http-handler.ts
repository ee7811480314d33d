import type { Readable } from "node:stream";
import type { HttpReply, HttpRequest } from "../replies.ts";

export interface HttpHandler {
  handle(
    request: HttpRequest & { readonly connection?: object },
    options?: { readonly abortSignal?: AbortSignal },
  ): Promise<{ readonly response: Omit<HttpReply, "body"> & { readonly body?: Buffer | Readable } }>;
}

/** A handler with connections of its own. */
export interface ConnectionPool extends HttpHandler {
  destroy(): void;
}
