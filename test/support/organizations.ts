import { Organizations } from "@aws-sdk/client-organizations";
import { SECOND } from "../../src/model/clock.ts";
import { type Extras, manifest } from "./manifests.ts";
import type { Rig } from "./rig.ts";

const ours = (kind: string, name: string, fields: object, extras: Extras = {}) =>
  manifest("organizations.evenkeel.dev/v1beta1", kind, fields, { name, ...extras });

export const under = (name: string) => ({ parentIdRef: { name } });
export const emailOf = (name: string) => `aws+${name}@example.com`;
export const denying = (Action: string) =>
  JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Deny", Action, Resource: "*" }] }, null, 2);

export const organization = (fields: object = {}, extras?: Extras) => ours("Organization", "main", fields, extras);
export const unit = (name: string, fields: object = {}, extras?: Extras) =>
  ours("OrganizationalUnit", name, { name, ...fields }, extras);
export const account = (name: string, fields: object = {}, extras?: Extras) =>
  ours("Account", name, { name, email: emailOf(name), closeOnDeletion: true, ...fields }, extras);
export const policy = (name: string, fields: object = {}, extras?: Extras) =>
  ours("Policy", name, { name, content: denying("s3:*"), ...fields }, extras);
export const attachment = (policyName: string, target: string, fields: object = {}) =>
  ours("PolicyAttachment", "guard", { policyIdRef: { name: policyName }, targetIdRef: { name: target }, ...fields });

export { treeOf } from "../../src/testing/inventory.ts";

/** Someone else's call, with a pause on each side so that it meets no limit. */
export async function byOutsider<T>(rig: Rig, act: (client: Organizations) => Promise<T>) {
  rig.clock.advance(30 * SECOND);
  const result = await act(new Organizations(rig.outsiderConfig("us-east-1")));
  rig.clock.advance(120 * SECOND);
  return result;
}
