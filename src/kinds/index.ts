/**
 * The folders of the built-in kinds, in the order in which CRDs and typings list them. Run `npm run api` after a change.
 * Each folder has a `definition.ts` whose default export is one `Definition`, or a list of them for a generated back end.
 */
export const KIND_FOLDERS: readonly string[] = [
  "dynamodb/table",
  "dynamodb/replica",
  "appautoscaling/target",
  "appautoscaling/policy",
  "organizations/organization",
  "organizations/unit",
  "organizations/account",
  "organizations/policy",
  "organizations/attachment",
  "cloudcontrol",
  "workspace",
];
