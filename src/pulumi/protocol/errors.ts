import { Metadata, type StatusObject, status } from "@grpc/grpc-js";
import { messageOf, UserError } from "../../model/user-error.ts";
import { PartialFailure } from "../contract.ts";
import { encode } from "./messages.ts";
import { encodeProperties } from "./properties.ts";

/** Such an error's message may quote a value, as that of `JSON.parse` does. So only its class and place are shown. */
export function describeUnexpected(error: unknown): string {
  const {
    name = "Error",
    stack = "",
    code,
  } = error instanceof Error ? (error as NodeJS.ErrnoException) : ({} as never);
  const message = messageOf(error);
  const frames = stack.includes(message) ? stack.slice(stack.indexOf(message) + message.length).split("\n") : [];
  return [
    `evenkeel failed with an unexpected ${name}${code ? ` (${code})` : ""}. Please report this.`,
    "Its message may hold a secret, so it is shown only if EVENKEEL_PULUMI_DEBUG=true.",
    ...(process.env.EVENKEEL_PULUMI_DEBUG === "true" ? [message] : []),
    ...frames.filter((line) => /^\s+at /.test(line)),
  ].join("\n");
}

/** Pulumi stores the resource that it finds in a status's details. */
function detailsOf({ resource }: PartialFailure, code: status, message: string): Buffer {
  const value = encode("InitFailed", {
    id: resource.id,
    outputs: encodeProperties(resource.outputs),
    inputs: resource.inputs && encodeProperties(resource.inputs),
    reasons: [message],
  });
  const url = "type.googleapis.com/pulumirpc.ErrorResourceInitFailed";
  return encode("Status", { code, message, details: [{ url, value }] });
}

export function statusOf(error: unknown): StatusObject {
  const code = status.UNKNOWN;
  // gRPC cannot encode half of a surrogate pair, which a shortened message may end in.
  const details = Buffer.from(error instanceof UserError ? error.message : describeUnexpected(error)).toString();
  const metadata = new Metadata();
  if (error instanceof PartialFailure) metadata.set("grpc-status-details-bin", detailsOf(error, code, details));
  return { code, details, metadata };
}
