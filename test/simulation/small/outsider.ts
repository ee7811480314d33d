import type { Sandbox } from "../../../src/sandbox/index.ts";
import { HOME } from "../stack/declared.ts";

/** Someone else's call. It gives whether AWS accepted it. */
export function outsiderCalls(sandbox: Sandbox, service: string, action: string, input: object): boolean {
  const authorization = `AWS4-HMAC-SHA256 Credential=outsider/20260302/${HOME}/${service}/aws4_request`;
  const reply = sandbox.receive({ headers: { authorization, "x-amz-target": action }, body: JSON.stringify(input) });
  return reply?.statusCode === 200;
}
