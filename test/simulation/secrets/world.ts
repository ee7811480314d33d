// What the sandbox has, in the words of declared.ts, and what someone else does to it.
import type { Sandbox } from "../../../src/sandbox/index.ts";
import { marker } from "../../secrets/marker.ts";
import { LINK } from "../../support/cloud-control.ts";
import { outsiderCalls } from "../small/outsider.ts";
import { HOME } from "../stack/declared.ts";
import { APP, type Values } from "./declared.ts";
import type { Slot } from "./scenario.ts";

export interface Live {
  id: string;
  values: Values;
}

export const isSecret = (value: unknown) => String(value).includes("zq7Marker");

export const slotIn = (text: string): Slot =>
  text.includes(APP.typeName) ? "app" : text.includes(LINK.typeName) ? "link" : "orders";

function appValues({ Name, Password, Seed, Url, Variables, Policy, Tags = [] }): Values {
  return {
    name: Name,
    password: Password,
    seed: Seed,
    url: Url,
    variable: Variables?.TOKEN,
    policy: (typeof Policy === "string" ? JSON.parse(Policy) : Policy)?.Token,
    tag: Tags.find(({ Key }) => Key === "tag")?.Value,
  };
}

/** A replacement may have two for a while. */
export function liveOf(sandbox: Sandbox, slot: Slot): Live[] {
  if (slot === "orders") {
    const found = sandbox.table(HOME, slot);
    return found ? [{ id: slot, values: { tag: found.tags.tag, otherTag: found.tags.otherTag } }] : [];
  }
  return sandbox.cloudResources((slot === "app" ? APP : LINK).typeName).map(({ identifier, properties }) => ({
    id: identifier,
    values: slot === "app" ? appValues(properties) : { zone: properties.Zone, target: properties.Target },
  }));
}

/** Overwrites the secrets that reads show and updates can change. It gives whether there was one. */
export function drift(sandbox: Sandbox, slot: Slot, round: number): boolean {
  const [live] = liveOf(sandbox, slot);
  const theirs = marker(`theirs${round}`);
  const isBusy = sandbox.cloudRequests().some(({ status }) => /PENDING|IN_PROGRESS/.test(status));
  if (!live || isBusy) return false;
  if (slot === "orders") {
    const ResourceArn = sandbox.table(HOME, slot)?.description.TableArn;
    const input = { ResourceArn, Tags: [{ Key: "tag", Value: theirs }] };
    return isSecret(live.values.tag) && outsiderCalls(sandbox, "dynamodb", "TagResource", input);
  }
  const { url, variable, target } = live.values;
  sandbox.editCloudResource((slot === "app" ? APP : LINK).typeName, live.id, (properties) => {
    if (isSecret(url)) properties.Url = theirs;
    if (isSecret(target)) properties.Target = theirs;
    if (isSecret(variable)) Object.assign(properties.Variables, { TOKEN: theirs });
  });
  return [url, variable, target].some(isSecret);
}
