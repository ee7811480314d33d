// Makes up a reply in which each text says which member it is. An empty reply would make the provider panic.

import type { HttpReply } from "../../../src/aws/replies.ts";
import type { AwsCall } from "../../../src/kinds/provider/proxy/request.ts";
import type { Member, Model } from "../api-models.ts";

export const REPLY_TEXT = /(?:arn:aws:reply:[\w-]+:\d+:reply\/)?zr(\w+?)zr/g;
export const REPLY_NUMBER = 90909;
const DEEPEST = 4;
/** These would make the provider ask for another page, or report a failure. */
const LEFT_OUT = /Token$|Marker$|Error|Fail|Unsuccessful|Unprocessed|^position$/i;

type Value = string | number | boolean | readonly [string, Value][] | { readonly item: string; readonly value: Value };

function madeUp(model: Model, name: string, { shape }: Member, depth: number): Value | undefined {
  const { type, members = {}, member, enum: choices, union } = model.shapes[shape] ?? { type: "" };
  if (LEFT_OUT.test(name) || union || depth > DEEPEST) return undefined;
  if (type === "string")
    return choices?.[0] ?? `${/arn$/i.test(name) ? "arn:aws:reply:eu-west-3:1:reply/" : ""}zr${name}zr`;
  if (type === "integer" || type === "long") return REPLY_NUMBER;
  if (type === "boolean") return name === "Return" || undefined;
  if (member) {
    const value = madeUp(model, name, member, depth + 1);
    return value === undefined ? undefined : { item: member.locationName ?? "member", value };
  }
  if (type !== "structure") return undefined;
  return Object.entries(members).flatMap(([key, inner]): [string, Value][] => {
    const value = inner.location ? undefined : madeUp(model, key, inner, depth + 1);
    return value === undefined ? [] : [[inner.locationName ?? key, value]];
  });
}

function jsonOf(value: Value): unknown {
  if (typeof value !== "object") return value;
  return "item" in value ? [jsonOf(value.value)] : Object.fromEntries(value.map(([key, one]) => [key, jsonOf(one)]));
}

function xmlOf(name: string, value: Value): string {
  if (typeof value !== "object") return `<${name}>${value}</${name}>`;
  const members = "item" in value ? [xmlOf(value.item, value.value)] : value.map(([key, one]) => xmlOf(key, one));
  return xmlOf(name, members.join(""));
}

export function madeUpReply(model: Model | undefined, { action, request, isRest }: AwsCall): HttpReply {
  const reply = (body: string, headers = {}): HttpReply => ({ statusCode: 200, headers, body: Buffer.from(body) });
  const cbor = request.headers["smithy-protocol"];
  if (cbor !== undefined) return reply("", { "smithy-protocol": cbor });
  const output = model?.operations[action]?.output;
  if (!model || !output) return reply("");
  const { members = {}, payload = "" } = model.shapes[output.shape] ?? {};
  const value = madeUp(model, action.toLowerCase().slice(0, 3), members[payload] ?? output, 0) ?? [];
  const { protocol } = model.metadata;
  if (protocol === "ec2" || protocol === "rest-xml") return reply(xmlOf(`${action}Response`, value));
  const isQuery = !isRest && request.headers["x-amz-target"] === undefined;
  return reply(isQuery ? xmlOf(`${action}Response`, [[`${action}Result`, value]]) : JSON.stringify(jsonOf(value)));
}
