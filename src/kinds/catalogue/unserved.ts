import type { Catalogue } from "../../manifests/catalogue.ts";

/** Crossplane's kinds that share a group with ours, or whose group is so like one of ours that it could pass for a typo. */
export const UNSERVED_KINDS: Catalogue["unservedKinds"] = [
  {
    group: /^(?!aws\.|tf\.|opentofu\.)[a-z]+\.(m\.)?(upbound|crossplane)\.io$/,
    kinds: ["ProviderConfig", "ClusterProviderConfig"],
  },
  { group: /\.(upbound|crossplane)\.io$/, kinds: ["ProviderConfigUsage", "StoreConfig"] },
  {
    group: /^dynamodb\.aws\.(m\.)?upbound\.io$/,
    kinds: ["ContributorInsights", "GlobalTable", "KinesisStreamingDestination", "ResourcePolicy", "TableItem", "Tag"],
  },
  { group: /^dynamodb\.aws\.crossplane\.io$/, kinds: ["Backup", "GlobalTable"] },
  { group: /^appautoscaling\.aws\.(m\.)?upbound\.io$/, kinds: ["ScheduledAction"] },
  { group: /^autoscaling\.aws\.(m\.)?upbound\.io$/, kinds: ["Policy"] },
  { group: /^organizations\.aws\.(m\.)?upbound\.io$/, kinds: ["DelegatedAdministrator", "ResourcePolicy", "Tag"] },
  { group: /^database\.aws\.crossplane\.io$/, kinds: ["DBSubnetGroup", "RDSInstance"] },
];
