import type { Aws } from "../aws/aws.ts";
import type { Dialect } from "../manifests/dialect.ts";
import type { Catalogue } from "../manifests/recognise.ts";
import type { Kind } from "../model/kind.ts";
import { tableDialects } from "./dynamodb/table/dialects.ts";
import { tableKind } from "./dynamodb/table/kind.ts";

const KINDS: readonly { readonly create: (aws: Aws) => Kind; readonly dialects: readonly Dialect[] }[] = [
  { create: tableKind, dialects: tableDialects },
];

export function createKinds(aws: Aws): Kind[] {
  return KINDS.map(({ create }) => create(aws));
}

export const catalogue: Catalogue = {
  dialects: KINDS.flatMap(({ dialects }) => dialects),
  neighbours: [
    {
      group: /^dynamodb\.aws\.(m\.)?upbound\.io$/,
      kinds: [
        "ContributorInsights",
        "GlobalTable",
        "KinesisStreamingDestination",
        "ResourcePolicy",
        "TableItem",
        "TableReplica",
        "Tag",
      ],
    },
    { group: /^dynamodb\.aws\.crossplane\.io$/, kinds: ["Backup", "GlobalTable"] },
    { group: /^database\.aws\.crossplane\.io$/, kinds: ["DBSubnetGroup", "RDSInstance"] },
  ],
};
