import type { Accounts } from "../../aws/accounts.ts";
import type { Aws } from "../../aws/aws.ts";
import type { Caller } from "../../model/api.ts";
import { Failure } from "../../model/failure.ts";
import type { Kind } from "../../model/kind.ts";
import type { Digests } from "../../model/sensitive.ts";
import { identityOf } from "./identity.ts";
import { RESOURCE } from "./name.ts";
import { type LiveResource, observeResource } from "./observe.ts";
import { outputsFrom } from "./outputs.ts";
import { resourcePermissions } from "./permissions.ts";
import { planResource } from "./plan.ts";
import { isTaggable } from "./planning/plan-creation.ts";
import { planResourceDeletion, planResourceRelease } from "./planning/plan-removal.ts";
import { ResourceClient } from "./resource-client.ts";
import type { TypeSchema } from "./schema/type-schema.ts";
import { Schemas } from "./schemas.ts";
import { concealer } from "./secrets.ts";
import { CLOUD_CONTROL } from "./service.ts";
import { type ResourceSpec, wholeStateOf } from "./spec.ts";
import type { Write } from "./types/overrides.ts";
import { overridesOf } from "./types/registry.ts";

async function prepare(schemas: Schemas, aws: Aws, spec: ResourceSpec, caller: Caller): Promise<void> {
  const { schema, provisionable, fromDisk } = await schemas.load(aws, spec, caller);
  if (!provisionable) {
    const message = `Cloud Control cannot provision ${spec.typeName}`;
    throw new Failure({ class: "permanent", message, remedy: "Manage it by other means, such as a Workspace." });
  }
  // What looks like an invalid property may be a property that AWS has added since the copy was made.
  if (fromDisk && !spec.concealed && schema.validate(wholeStateOf(spec), { complete: false }).length > 0)
    await schemas.load(aws, spec, caller, true);
}

export function resourceKind(
  accounts: Accounts,
  { schemaCache }: { readonly schemaCache?: string },
): Kind<ResourceSpec, LiveResource, Write> {
  return resourceKindWith(accounts, new Schemas(schemaCache));
}

/** For a caller that needs the schemas too. */
export function resourceKindWith(accounts: Accounts, schemas: Schemas): Kind<ResourceSpec, LiveResource, Write> {
  const schemaOf = (spec: ResourceSpec): TypeSchema => schemas.require(spec).schema;
  const schemaFor = ({ spec, digests }: { readonly spec: ResourceSpec; readonly digests?: Digests }): TypeSchema =>
    digests ? { ...schemaOf(spec), digests } : schemaOf(spec);
  return {
    name: RESOURCE,
    isTaggable: (spec) => isTaggable(spec, schemaOf(spec)),
    permissionsOf: (spec) => resourcePermissions(spec, schemaOf(spec)),
    locate: async ({ region, typeName }, config) => {
      const location = await accounts.of(config).locate(CLOUD_CONTROL, region);
      return overridesOf(typeName).global ? { ...location, region: undefined } : location;
    },
    prepare: (spec, config, caller) => prepare(schemas, accounts.of(config), spec, caller),
    identify: (spec) => identityOf(spec, schemas.known(spec)?.schema),
    conceal: concealer(schemas),
    ...outputsFrom(schemas),
    observe: (request) =>
      observeResource(
        new ResourceClient(accounts.of(request.providerConfig), request.caller, request.spec, schemaFor(request)),
        request,
      ),
    plan: (request) => planResource(request, schemaFor(request)),
    planDeletion: (request) => planResourceDeletion(request, schemaOf(request.spec)),
    planRelease: (request) => planResourceRelease(request, schemaOf(request.spec)),
    apiOf: ({ request }) => request.api,
    send: ({ request }, context) => request.send(accounts.of(context.providerConfig), context),
  };
}
