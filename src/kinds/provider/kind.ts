// A kind that terraform-provider-aws implements. The provider reads, plans and applies; the engine decides what is sent.

import type { Accounts } from "../../aws/accounts.ts";
import { STS } from "../../aws/aws.ts";
import { Failure } from "../../model/failure.ts";
import type { Kind, Target } from "../../model/kind.ts";
import type { Plan } from "../../model/step.ts";
import { isKnown } from "../../model/values.ts";
import type { KindOptions } from "../definition.ts";
import { identityOf } from "./identity.ts";
import { type GeneratedSecrets, InstanceStore } from "./instance-store.ts";
import type { Live } from "./live.ts";
import { listingActionsOf, listObjectNames } from "./object-names.ts";
import { observeResource } from "./observe.ts";
import { createStep, planCreation, planWithoutProvider, type Request } from "./planning/creation.ts";
import { planDeletion, planRelease, waitingFor } from "./planning/removal.ts";
import { planUpdate } from "./planning/update.ts";
import { ResourceClient } from "./resource-client.ts";
import { sendWrite } from "./send.ts";
import type { ProviderKindFacts, ProviderSpec } from "./spec.ts";
import { rulesOf } from "./types/registry.ts";
import type { Write } from "./write.ts";

async function plan(client: ResourceClient, request: Request): Promise<Plan<Write>> {
  const { live, createdAt } = request;
  if (!live?.instance) return planCreation(client, request);
  // It has the create's id, so that the create's failures and their backoff carry over.
  const planned = live.journal
    ? {
        steps: [
          {
            ...createStep(client, client, request, live.journal),
            effect: "update" as const,
            changes: [],
            completesCreation: true,
          },
        ],
      }
    : await planUpdate(client, request, live.instance, live.isRecovered === true && createdAt !== undefined);
  return { ...planned, waitingFor: waitingFor(live) };
}

/** Without a pool of providers, every resource is absent and can only be planned. */
export function providerKind(
  facts: ProviderKindFacts,
  accounts: Accounts,
  { providers: pool, whyNoProviders = "no AWS provider can run here, so this kind is only planned" }: KindOptions,
): Kind<ProviderSpec, Live, Write> {
  const rules = rulesOf(facts.typeName);
  const kind = { facts, rules };
  const generated: GeneratedSecrets = new Map();

  async function withClient<T>(
    { spec, providerConfig, caller }: Pick<Target<ProviderSpec>, "spec" | "providerConfig" | "caller">,
    work: (client: ResourceClient) => Promise<T>,
  ): Promise<T> {
    if (!pool) throw new Failure({ class: "permanent", message: whyNoProviders });
    const aws = accounts.of(providerConfig);
    return pool.use(aws, spec.region ?? aws.homeRegion, (provider) =>
      work(new ResourceClient({ ...kind, spec, provider, aws, caller })),
    );
  }

  return {
    name: facts.name,
    isTaggable: () => facts.isTaggable,
    isCreateRepeatable: (spec) => rules.keyOf(spec.arguments) !== undefined || rules.overwrites === true,
    locate: async ({ region }, providerConfig) => {
      const aws = accounts.of(providerConfig);
      return { ...(await aws.locate(STS, region ?? aws.homeRegion)), region };
    },
    identify: (spec) => identityOf(kind, spec),
    knownOutputs: ({ arguments: declared }) => {
      const name = rules.nameArgument === undefined ? undefined : declared[rules.nameArgument];
      return name !== undefined && isKnown(name)
        ? { externalName: rules.externalNameOf({ ...declared, id: name }) }
        : {};
    },
    listObjectNames: async ({ spec, providerConfig, caller }) =>
      pool ? listObjectNames({ facts, aws: accounts.of(providerConfig), caller }, spec.region) : [],
    listingActions: () => listingActionsOf(facts),
    observe: async (request) =>
      pool
        ? withClient(request, (client) =>
            observeResource(client, request, new InstanceStore(client, request, generated)),
          )
        : { state: "absent", certain: true },
    plan: (request) =>
      pool
        ? withClient(request, (client) => plan(client, request))
        : planWithoutProvider(kind, request, whyNoProviders),
    planDeletion: (request) => planDeletion(kind, request),
    planRelease,
    // The calls that an apply makes are rate limited one by one, as they pass the proxy.
    apiOf: ({ call }) => ({ service: "provider", action: call, isLocal: true }),
    send: ({ request }, context) =>
      withClient(context, (client) =>
        sendWrite(client, request, context, new InstanceStore(client, context, generated)),
      ),
  };
}
