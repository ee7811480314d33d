// The resources in the sandbox, and whose each is.
import type { Call, Sandbox } from "../../../src/sandbox/index.ts";
import { OWNER } from "../../support/manifests.ts";

export interface Thing {
  /** A slot, or `target` or `policy` for the table's scaling. */
  sort: string;
  /** The stack in its owner tag. */
  owner: string | undefined;
}

const stackIn = (tag?: string) => tag?.split("/")[0];

export function thingsIn(sandbox: Sandbox): Thing[] {
  return [
    ...sandbox.tables().map(({ tags }) => ({ sort: "orders", owner: stackIn(tags[OWNER]) })),
    ...sandbox.scalableTargets().map(({ tags }) => ({ sort: "target", owner: stackIn(tags[OWNER]) })),
    ...sandbox.scalingPolicies().map(() => ({ sort: "policy", owner: undefined })),
    ...sandbox.cloudResources().map(({ typeName, properties }) => ({
      sort: typeName.replace(/.*:/, "").toLowerCase(),
      owner: stackIn(properties.Tags?.find(({ Key }) => Key === OWNER)?.Value),
    })),
  ];
}

export function sortOfCall({ service, action, input }: Call): string {
  if (service === "application-autoscaling") return action.endsWith("Policy") ? "policy" : "target";
  return service === "dynamodb" ? "orders" : String(input.TypeName).replace(/.*:/, "").toLowerCase();
}

export function sortOfAddress(address: string): string {
  return (/^appautoscaling\.(\w+)/.exec(address)?.[1] ?? address.replace(/.*\/|[-~].*/g, "")).toLowerCase();
}

export const slotOfSort = (sort: string) => (sort === "target" || sort === "policy" ? "orders" : sort);
