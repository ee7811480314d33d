// A reply may hold a secret under any name. So a journal keeps only the texts whose names say that they identify something.

import type { HttpReply } from "../../../aws/replies.ts";
import { isObject, type Json, type JsonObject } from "../../../model/json.ts";
import { documentIn } from "../../../model/json-text.ts";
import type { JournalEntry } from "../private-state.ts";

const IDENTIFYING =
  /(^|[a-z0-9])(I[Dd]|ARN|Arn|Name|Identifier|Status|State|Version|Type|Region)s?$|^(id|arn|name|identifier|status|state|version|type|__type|[Cc]ode|QueueUrl|ETag|ChangeToken|LockToken)$/;
const KEPT_HEADERS =
  /^(content-type|location|etag|smithy-protocol|x-amzn-(errortype|query-error)|x-amz-(version-id|bucket-region))$/;

function keptJson(value: Json | undefined, key: string): Json | undefined {
  if (Array.isArray(value)) return value.flatMap((member: Json) => keptJson(member, key) ?? []);
  if (!isObject(value)) return typeof value !== "string" || IDENTIFYING.test(key) ? value : undefined;
  return Object.fromEntries(
    Object.entries(value as JsonObject).map(([name, member]) => [name, keptJson(member, name)]),
  );
}

function keptXml(text: string): string {
  return text
    .replace(/<!\[CDATA\[[\s\S]*?]]>/g, "")
    .replace(/<([\w:]+)(?: [^<>]*)?>([^<]+)<\/\1>/g, (element, name: string, value: string) =>
      IDENTIFYING.test(name) || /^(true|false)$/.test(value) ? element : "",
    );
}

/** An error is kept whole, since the provider tells "not found" by its message. A binary body is dropped. */
export function identifiersIn({ statusCode: status, headers, body }: HttpReply): JournalEntry["reply"] {
  const text = headers["smithy-protocol"] === undefined ? body.toString() : "";
  const json = documentIn(text);
  const kept =
    status >= 300 ? text : json ? JSON.stringify(keptJson(json, "")) : /^\s*</.test(text) ? keptXml(text) : "";
  return {
    status,
    headers: Object.fromEntries(Object.entries(headers).filter(([name]) => KEPT_HEADERS.test(name))),
    body: kept,
  };
}
