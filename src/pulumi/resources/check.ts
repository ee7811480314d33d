import type { TypeSchema } from "../../kinds/cloudcontrol/schema/type-schema.ts";
import type { Violation } from "../../kinds/cloudcontrol/schema/violations.ts";
import type { ResourceSpec } from "../../kinds/cloudcontrol/spec.ts";
import { canonicalJson, type JsonObject } from "../../model/json.ts";
import { valueAt } from "../../model/values.ts";
import type { Checked, EngineNaming, Failure } from "../contract.ts";
import {
  checkNames,
  formatPath,
  namePropertyOf,
  pathToPulumi,
  toPulumi,
  withAutoName,
  withDefaultTags,
  withoutNulls,
} from "../names/index.ts";
import { holdsSecret, holdsUnknown } from "../names/plain.ts";
import type { PropertyMap } from "../values.ts";
import type { Subject } from "./declaration.ts";
import { identityOfCreate } from "./identity.ts";
import { stateOf } from "./values.ts";

async function named(
  subject: Subject,
  olds: PropertyMap,
  news: PropertyMap,
  naming?: EngineNaming,
): Promise<PropertyMap> {
  const { session, call, schema } = subject;
  const property = namePropertyOf(schema)?.name;
  if (property === undefined || news[property] !== undefined) {
    session.instances.autoNamed.delete(call.urn);
    return news;
  }
  session.instances.autoNamed.add(call.urn);
  if (olds[property] !== undefined) return { ...news, [property]: olds[property] };
  const { stored, intentId: seed } = await identityOfCreate(subject, news);
  const sent = toPulumi(schema, (stored?.external?.spec as ResourceSpec | undefined)?.state ?? {});
  return withAutoName(schema, {
    name: call.name,
    olds: sent,
    news,
    seed,
    naming,
    autoNaming: session.settings.autoNaming,
  });
}

function violationsIn(schema: TypeSchema, olds: PropertyMap, news: PropertyMap): Failure[] {
  const [before, after] = [stateOf(schema, olds), stateOf(schema, news)];
  const keyIn = (state: JsonObject, { path, message }: Violation): string =>
    canonicalJson([path, message, valueAt(state, path)]);
  // AWS has accepted these values, whatever the schema says of them today.
  const accepted = Object.keys(before).length > 0 ? schema.validate(before, { complete: true }) : [];
  const tolerated = new Set(accepted.map((violation) => keyIn(before, violation)));
  return schema.validate(after, { complete: true }).flatMap((violation) => {
    const path = pathToPulumi(schema, violation.path);
    const input = news[String(path[0])];
    if (tolerated.has(keyIn(after, violation)) || (path.length === 0 && holdsUnknown(news))) return [];
    // A key inside a secret is part of it, and the nearest valid value would hint at it.
    const property = formatPath(holdsSecret(input) ? path.slice(0, 1) : path);
    const text = holdsSecret(input)
      ? `holds a secret, and a part of it ${violation.message}.`
      : `${violation.message}. ${violation.remedy}`;
    return { property, reason: `${property || schema.typeName} ${text}` };
  });
}

export async function check(
  subject: Subject,
  olds: PropertyMap,
  given: PropertyMap,
  naming?: EngineNaming,
): Promise<Checked> {
  const { session, schema } = subject;
  const misnamed = checkNames(schema, withoutNulls(given));
  if (misnamed.length > 0) return { inputs: given, failures: misnamed };
  const tagged = withDefaultTags(schema, withoutNulls(given), session.settings.defaultTags);
  const inputs = await named(subject, withoutNulls(olds), tagged, naming);
  return { inputs, failures: violationsIn(schema, olds, inputs) };
}
