// Reports what a read has found, in the engine's terms.

import type { JsonObject } from "../../model/json.ts";
import type { Observation, ObservedResource } from "../../model/kind.ts";
import { holdsSecretPlaceholder } from "../../model/sensitive.ts";
import { ownershipFromTags } from "../shared/tags.ts";
import { outputsOf } from "./compare/changes.ts";
import { tagsOf } from "./finder.ts";
import { identifiersOf } from "./identity.ts";
import type { InstanceStore } from "./instance-store.ts";
import type { Live } from "./live.ts";
import { storable } from "./private-state.ts";
import { type Request, readResource } from "./reading.ts";
import type { ResourceClient } from "./resource-client.ts";
import { secretsIn, sensitiveAttributesOf, withoutSecrets } from "./secrets.ts";

const STATUS_KEYS = ["status", "state"];
const BUSY =
  /^(creating|modifying|updating|upgrading|deleting|rebooting|renaming|provisioning|resetting-.*|configuring-.*|(create|update|delete)_in_progress)$/i;

function activityOf({ fields }: ResourceClient, state: JsonObject): string | undefined {
  const statuses = fields
    .filter(({ key, readOnly }) => readOnly && STATUS_KEYS.includes(key))
    .map(({ key }) => String(state[key]));
  return statuses.find((status) => BUSY.test(status))?.toLowerCase();
}

function readinessOf({ activity, journal }: Live): ObservedResource["readiness"] {
  if (activity?.startsWith("delet")) return "Deleting";
  return journal || activity?.startsWith("creat") ? "Creating" : "Available";
}

function connectionOf(
  { fields, rules }: ResourceClient,
  state: JsonObject,
): Pick<ObservedResource, "connection" | "unknownConnectionKeys"> {
  const details = Object.entries(rules.connectionDetails ?? {});
  const connection: Record<string, string | undefined> = sensitiveAttributesOf(fields, state);
  for (const [key, valueIn] of details) connection[key] = valueIn(state) || undefined;
  const keys = [
    ...fields.filter(({ isSecret }) => isSecret).map(({ key }) => `attribute.${key}`),
    ...details.map(([key]) => key),
  ];
  return { connection, unknownConnectionKeys: keys.filter((key) => connection[key] === undefined) };
}

export async function observeResource(
  client: ResourceClient,
  request: Request,
  store: InstanceStore,
): Promise<Observation<Live>> {
  const { facts, fields, names } = client;
  const { certain, mayStillAppear, evidence, isSeeded, sent, ...found } = await readResource(client, request, store);
  const { instance, journal, isRecovered } = found;
  if (mayStillAppear) return { state: "pending", waitingFor: "an interrupted create to show in reads" };
  if (!instance) return { state: "absent", certain, creationContext: found };

  const { state } = instance;
  const live = { ...found, activity: activityOf(client, state) };
  const identifiers = identifiersOf(client, state);
  // A run that lacks a secret, as a removal does, would drop its digest, and the next would write it again.
  const keepsDigests = !isSeeded && !isRecovered && holdsSecretPlaceholder(request.spec.arguments);
  // The journal stays in the record until its create is finished.
  const privateState =
    journal || keepsDigests ? undefined : storable({ ...store.conceal(instance), isRecovered, sent });
  const { ownerTag, adoptionWarning } = ownershipFromTags(facts.isTaggable ? tagsOf(instance) : {});
  const assumesSecrets = isSeeded && secretsIn(fields, request.spec.arguments).length > 0;
  return {
    state: "present",
    live,
    stateUpdate: { ...identifiers, privateState },
    readiness: readinessOf(live),
    ownerTag,
    adoptionWarning,
    evidence: evidence && { ...evidence, ownerTag },
    unverified: assumesSecrets ? "a secret that AWS does not return is taken to be as declared" : undefined,
    atProvider: { ...outputsOf(names, withoutSecrets(fields, state)), externalName: identifiers.externalName },
    ...connectionOf(client, state),
  };
}
