import type { Accounts } from "../aws/accounts.ts";
import type { Dialect } from "../manifests/dialect.ts";
import type { Catalogue } from "../manifests/recognise.ts";
import type { Kind } from "../model/kind.ts";
import { KindRegistry } from "../model/kind-registry.ts";
import { UserError } from "../model/user-error.ts";
import type { CustomKind } from "../program/custom-kind.ts";
import { type Definition, definitionOf } from "../program/marks.ts";
import { policyKind } from "./appautoscaling/policy/kind.ts";
import { policyDialects } from "./appautoscaling/policy/spec.ts";
import { targetKind } from "./appautoscaling/target/kind.ts";
import { targetDialects } from "./appautoscaling/target/spec.ts";
import { awsConfigDialects } from "./aws-config/dialects.ts";
import { resourceKind } from "./cloudcontrol/kind.ts";
import { resourceDialects } from "./cloudcontrol/spec.ts";
import { customDialect } from "./custom/dialect.ts";
import { customKind } from "./custom/kind.ts";
import { tableReplicaKind } from "./dynamodb/replica/kind.ts";
import { tableReplicaDialects } from "./dynamodb/replica/spec.ts";
import { tableDialects } from "./dynamodb/table/dialects.ts";
import { tableKind } from "./dynamodb/table/kind.ts";
import { accountKind } from "./organizations/account/kind.ts";
import { accountDialects } from "./organizations/account/spec.ts";
import { attachmentKind } from "./organizations/attachment/kind.ts";
import { attachmentDialects } from "./organizations/attachment/spec.ts";
import { organizationKind } from "./organizations/organization/kind.ts";
import { organizationDialects } from "./organizations/organization/spec.ts";
import { organizationPolicyKind } from "./organizations/policy/kind.ts";
import { organizationPolicyDialects } from "./organizations/policy/spec.ts";
import { unitKind } from "./organizations/unit/kind.ts";
import { unitDialects } from "./organizations/unit/spec.ts";
import { outputShapeOf } from "./output-shapes.ts";
import type { WorkspaceHost } from "./workspace/host.ts";
import { workspaceKind } from "./workspace/kind.ts";
import { workspaceConfigDialects } from "./workspace/parameters.ts";
import { workspaceDialects } from "./workspace/spec.ts";

interface KindOptions {
  /** The folder for copies of Cloud Control's schemas. Without one they are kept in memory only. */
  readonly schemaCache?: string;
  readonly workspaces?: WorkspaceHost;
  readonly custom?: readonly CustomKind[];
}

const KINDS: readonly {
  readonly create: (accounts: Accounts, options: KindOptions) => Kind;
  readonly dialects: readonly Dialect[];
  readonly defaultToExternalName?: Dialect["defaultToExternalName"];
}[] = [
  { create: tableKind, dialects: tableDialects },
  { create: tableReplicaKind, dialects: tableReplicaDialects },
  { create: targetKind, dialects: targetDialects, defaultToExternalName: ["resourceId"] },
  { create: policyKind, dialects: policyDialects },
  { create: organizationKind, dialects: organizationDialects },
  { create: unitKind, dialects: unitDialects },
  { create: accountKind, dialects: accountDialects },
  { create: organizationPolicyKind, dialects: organizationPolicyDialects },
  { create: attachmentKind, dialects: attachmentDialects, defaultToExternalName: ["policyId", "targetId"] },
  { create: resourceKind, dialects: resourceDialects },
  { create: workspaceKind, dialects: workspaceDialects },
];

const definitionsOf = (custom: readonly CustomKind[] = []): Definition[] =>
  custom.flatMap((kind) => definitionOf(kind) ?? []);

export function createKinds(accounts: Accounts, options: KindOptions = {}): KindRegistry {
  const kinds = [
    ...KINDS.map(({ create }) => create(accounts, options)),
    ...definitionsOf(options.custom).map((definition) => customKind(definition, accounts)),
  ];
  return new KindRegistry(async (name) => kinds.find((kind) => kind.name === name));
}

export const catalogue: Catalogue = {
  dialects: KINDS.flatMap(({ dialects, defaultToExternalName }) => {
    const shared = { outputs: outputShapeOf(dialects), defaultToExternalName };
    // A spread would run the getters, which put off building the schemas.
    return dialects.map(
      (dialect) => Object.defineProperties({ ...shared }, Object.getOwnPropertyDescriptors(dialect)) as Dialect,
    );
  }),
  configs: [...awsConfigDialects, ...workspaceConfigDialects],
  foreignFields: [
    { field: "kmsKeyArn", group: /^kms\.aws\./, kind: "Key", from: "arn" },
    { field: "roleArn", group: /^iam\.aws\./, kind: "Role", from: "arn" },
  ],
  neighbours: [
    {
      group: /^(?!aws\.|tf\.|opentofu\.)[a-z]+\.(m\.)?(upbound|crossplane)\.io$/,
      kinds: ["ProviderConfig", "ClusterProviderConfig"],
    },
    { group: /\.(upbound|crossplane)\.io$/, kinds: ["ProviderConfigUsage", "StoreConfig"] },
    {
      group: /^dynamodb\.aws\.(m\.)?upbound\.io$/,
      kinds: [
        "ContributorInsights",
        "GlobalTable",
        "KinesisStreamingDestination",
        "ResourcePolicy",
        "TableItem",
        "Tag",
      ],
    },
    { group: /^dynamodb\.aws\.crossplane\.io$/, kinds: ["Backup", "GlobalTable"] },
    { group: /^appautoscaling\.aws\.(m\.)?upbound\.io$/, kinds: ["ScheduledAction"] },
    { group: /^autoscaling\.aws\.(m\.)?upbound\.io$/, kinds: ["Policy"] },
    { group: /^organizations\.aws\.(m\.)?upbound\.io$/, kinds: ["DelegatedAdministrator", "ResourcePolicy", "Tag"] },
    { group: /^database\.aws\.crossplane\.io$/, kinds: ["DBSubnetGroup", "RDSInstance"] },
  ],
};

export function catalogueWith(custom: readonly CustomKind[]): Catalogue {
  const dialects = [...catalogue.dialects];
  for (const dialect of definitionsOf(custom).map(customDialect)) {
    const twin = dialects.find(({ target }) => target === dialect.target);
    if (twin)
      throw new UserError(
        `Two kinds would have the address ${dialect.target}: that of ${dialect.apiVersion} and that of ${twin.apiVersion}. Rename one.`,
      );
    dialects.push(dialect);
  }
  return { ...catalogue, dialects };
}
