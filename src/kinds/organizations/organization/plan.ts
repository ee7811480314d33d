import type { PolicyType } from "@aws-sdk/client-organizations";
import type { PlanRequest, RemovalRequest } from "../../../model/kind.ts";
import type { Change, Plan, Step } from "../../../model/step.ts";
import { knownLater } from "../../../model/values.ts";
import { additionsOf, Comparison, type Fields, fieldsFrom } from "../../shared/comparison.ts";
import { foreignMemberNotes } from "../../shared/foreign-members.ts";
import { refusedCreation, stepOf, type Write } from "../steps.ts";
import type { LiveOrganization } from "./observe.ts";
import type { OrganizationSettings, OrganizationSpec } from "./spec.ts";

type Request = PlanRequest<OrganizationSpec, LiveOrganization>;

export const LISTS = ["awsServiceAccessPrincipals", "enabledPolicyTypes"] as const;

/** Each entry of the two lists is a field of its own, since other tools and AWS's consoles add theirs. */
function fieldsOf(settings: OrganizationSettings): Fields {
  const entries = LISTS.flatMap((list) => settings[list].map((entry) => [`${list}[${entry}]`, true] as const));
  return fieldsFrom([["featureSet", settings.featureSet], ...entries]);
}

const leaves = (list: (typeof LISTS)[number], { path, to }: Change): boolean => path.startsWith(list) && to === null;

function switchStep(
  change: Change,
  RootId: string,
  details: Pick<Step, "claims" | "after" | "completesCreation">,
): Step<Write> {
  const [, list, entry = ""] = /^(\w+)\[(.*)\]$/.exec(change.path) ?? [];
  const on = change.to !== null;
  const verb = on ? "Enable" : "Disable";
  const described = { id: change.path, summary: `${verb.toLowerCase()} ${entry}`, changes: [change], ...details };
  if (list === "awsServiceAccessPrincipals") {
    const input = { ServicePrincipal: entry };
    const request: Write = (client) =>
      on ? client.enableAWSServiceAccess(input) : client.disableAWSServiceAccess(input);
    return stepOf(`${verb}AWSServiceAccess`, request, described);
  }
  const input = { RootId, PolicyType: entry as PolicyType };
  const request: Write = (client) => (on ? client.enablePolicyType(input) : client.disablePolicyType(input));
  return stepOf(`${verb}PolicyType`, request, {
    ...described,
    loses: on ? undefined : "every attachment of a policy of that type",
  });
}

function planCreation({ spec, initial }: Request): Plan<Write> {
  const { featureSet = "ALL" } = initial;
  const request: Write = async (client) => {
    const { Organization: made } = await client.createOrganization({ FeatureSet: featureSet });
    return { stateUpdate: { externalName: made?.Id, fingerprint: made?.Id } };
  };
  const create = stepOf("CreateOrganization", request, {
    id: "create",
    effect: "create",
    summary: "create the organization",
    changes: [{ path: "featureSet", from: null, to: featureSet }],
    claims: spec.featureSet ? ["featureSet"] : [],
  });
  const switches = additionsOf(fieldsOf({ ...initial, featureSet: undefined })).map((change) =>
    switchStep(change, knownLater(), { after: [create.id] }),
  );
  return refusedCreation(initial) ?? { steps: [create, ...switches] };
}

export function planOrganization(request: Request): Plan<Write> {
  const { spec, initial, live, owned, createdAt } = request;
  if (!live) return planCreation(request);
  const completesCreation = createdAt !== undefined;
  const wanted = fieldsOf(completesCreation ? initial : spec);
  const comparison = new Comparison(wanted, fieldsOf(initial), fieldsOf(live), request, fieldsOf(spec));
  const unplanned = comparison.changes(["featureSet"]);
  const problems = unplanned.map(({ from }) => ({
    cause: `its featureSet is ${from}, which evenkeel does not change`,
    remedy:
      "Every member must agree to all features, and there is no way back. Use the AWS console, or declare that value.",
  }));
  const paths = [...new Set([...wanted.keys(), ...owned, ...fieldsOf(live).keys()])].filter(
    (path) => path !== "featureSet",
  );
  const changes = comparison.changes(paths, null);
  // AWS keeps a service's access for as long as its policy type is enabled.
  const typesGoing = changes.filter((change) => leaves("enabledPolicyTypes", change)).map(({ path }) => path);
  const accessGoing = changes.filter((change) => leaves("awsServiceAccessPrincipals", change));
  const steps = [...changes.filter((change) => !accessGoing.includes(change)), ...accessGoing].map((change) =>
    switchStep(change, live.rootId, {
      claims: comparison.claims([change]),
      after: accessGoing.includes(change) ? typesGoing : undefined,
      completesCreation,
    }),
  );
  const waitingFor = live.switching && `the policy type ${live.switching} to be switched`;
  const notes = LISTS.flatMap((list) =>
    foreignMemberNotes(
      list,
      live[list].filter((entry) => comparison.isForeign(`${list}[${entry}]`)),
    ),
  );
  if (live.principalsRefusal)
    notes.push(`awsServiceAccessPrincipals that others added could not be checked: ${live.principalsRefusal}`);
  return { steps, problems, unplanned, notes, waitingFor, owned: comparison.ownedGiven(steps) };
}

export function planOrganizationDeletion({ live }: RemovalRequest<OrganizationSpec, LiveOrganization>): Plan<Write> {
  const step = stepOf("DeleteOrganization", (client) => client.deleteOrganization({}), {
    id: "delete",
    effect: "delete",
    summary: `delete the organization ${live.id}`,
    changes: [],
    loses: "the organization, with its units and policies",
  });
  return { steps: [step] };
}
