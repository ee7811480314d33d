// A resource's inputs, as the `Resource` that the engine takes. No manifest is parsed, so a user's text is only text.

import { Concealer } from "../../engine/sensitive/concealer.ts";
import { secretInName } from "../../engine/sensitive/sensitivity.ts";
import { declaredPaths } from "../../kinds/cloudcontrol/compare/owned-paths.ts";
import definition from "../../kinds/cloudcontrol/definition.ts";
import { RESOURCE } from "../../kinds/cloudcontrol/name.ts";
import type { TypeSchema } from "../../kinds/cloudcontrol/schema/type-schema.ts";
import { linksOf, type ResourceSpec, wholeStateOf } from "../../kinds/cloudcontrol/spec.ts";
import { nameOfPlace, sensitivePlacesIn } from "../../manifests/secret-fields.ts";
import { addressOf } from "../../model/address.ts";
import type { JsonObject } from "../../model/json.ts";
import type { Manifest, Policies, Resource } from "../../model/resource.ts";
import { privateDigest, type SensitiveInputs } from "../../model/sensitive.ts";
import { valueAt } from "../../model/values.ts";
import type { ResourceCall } from "../contract.ts";
import { SDK_ANNOTATION, STACK_ANNOTATION, URN_ANNOTATION } from "../state/pending-creates.ts";
import type { PropertyMap } from "../values.ts";
import { withoutIgnored } from "./ignored.ts";
import { PROVIDER_CONFIG, type Session } from "./session.ts";
import { concealedStateOf, secretsIn, stateOf } from "./values.ts";

const LONGEST_NAME = 100;

/** One call on one resource. */
export interface Subject {
  readonly session: Session;
  readonly call: ResourceCall;
  readonly schema: TypeSchema;
}

interface Terms {
  readonly namespace: string;
  readonly may: Pick<Policies, "create" | "update" | "delete">;
  readonly ignoreChanges?: readonly string[];
}

const objectNameOf = ({ name }: ResourceCall): string => name.replace(/[^\w.-]/g, "-").slice(0, LONGEST_NAME) || "-";

export const addressIn = (namespace: string, call: ResourceCall): string =>
  addressOf(RESOURCE, objectNameOf(call), namespace);

/** What is ignored is applied only at creation, as under `initProvider`. */
export function specFor(
  { session, schema }: Subject,
  whole: JsonObject,
  ignoreChanges: readonly string[] = [],
): ResourceSpec {
  const state = withoutIgnored(schema, whole, ignoreChanges);
  return { ...session.specOf(schema.typeName), state, initialState: ignoreChanges.length > 0 ? whole : undefined };
}

function manifestOf({ session, call }: Subject, namespace: string, spec: ResourceSpec): Manifest {
  const { region, typeName, roleArn } = spec;
  const annotations = {
    [URN_ANNOTATION]: call.urn,
    [STACK_ANNOTATION]: session.stack.id,
    [SDK_ANNOTATION]: session.stack.sdkVersion,
  };
  return {
    apiVersion: "cloudcontrol.evenkeel.dev/v1beta1",
    kind: "Resource",
    metadata: { name: objectNameOf(call), namespace, annotations },
    spec: { forProvider: { region, typeName, roleArn, desiredState: wholeStateOf(spec) } },
  };
}

function sensitiveInputsOf(
  concealed: Manifest,
  real: Manifest,
  spec: ResourceSpec,
  secrets: string[],
): SensitiveInputs<ResourceSpec> {
  const places = sensitivePlacesIn(concealed, definition);
  const revealed = { spec, initial: spec, secrets, values: places.map(({ at }) => valueAt(real, at)) };
  return {
    inputs: places.map((place) => ({
      path: nameOfPlace(place),
      concealed: String(place.concealed),
      field: place.field,
    })),
    missing: [],
    version: privateDigest(secrets),
    reveal: () => revealed,
  };
}

export interface Declared {
  readonly resource: Resource<ResourceSpec>;
  /** False if a secret names the resource or a list's member. The engine cannot conceal that, so the record stays in memory. */
  readonly mayBeStored: boolean;
}

export function declarationOf(
  subject: Subject,
  inputs: PropertyMap,
  { namespace, may, ignoreChanges }: Terms,
): Declared {
  const { session, call, schema } = subject;
  const resourceOf = (spec: ResourceSpec): Resource<ResourceSpec> => ({
    address: addressIn(namespace, call),
    kind: RESOURCE,
    manifest: manifestOf(subject, namespace, spec),
    source: () => call.name,
    spec,
    initial: spec,
    unresolved: [],
    inputs: [],
    links: linksOf(spec),
    dependsOn: [],
    providerConfig: PROVIDER_CONFIG,
    policies: { ...may, observeOnly: false, paused: false, protect: false },
    retryPolicy: {},
    adopt: false,
  });
  const real = resourceOf(specFor(subject, stateOf(schema, inputs), ignoreChanges));
  const concealed = resourceOf(specFor(subject, concealedStateOf(schema, inputs), ignoreChanges));
  const sensitive = sensitiveInputsOf(concealed.manifest, real.manifest, real.spec, secretsIn(inputs));
  if (sensitive.inputs.length === 0) return { resource: real, mayBeStored: true };
  const resource = { ...concealed, sensitive };
  const concealer = new Concealer(
    { salt: "", fields: sensitive.inputs.map(({ field }) => field) },
    sensitive,
    concealed.spec,
    [],
  );
  const namesMember = declaredPaths(schema, wholeStateOf(real.spec)).some((path) => concealer.isNamedBySecret(path));
  const mayBeStored = !namesMember && secretInName(session.kind, resource) === undefined;
  return { resource: mayBeStored ? resource : real, mayBeStored };
}
