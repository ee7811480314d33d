import type { Dialect } from "../../manifests/dialect.ts";
import type { Definition } from "../definition.ts";
import { KEY_AND_ROLE } from "../shared/fields.ts";
import { textOutput } from "../shared/outputs.ts";
import { workspaceKind } from "./kind.ts";
import { moduleOutputs } from "./module-outputs.ts";
import { GROUPS, type WorkspaceConfig, type WorkspaceParameters, workspaceFields } from "./parameters.ts";
import { translateWorkspace, WORKSPACE, type WorkspaceSpec } from "./spec.ts";

/** It has no permissions and no calls of its own: what a Workspace does is up to its module. */
const definition: Definition<WorkspaceSpec> = {
  name: WORKSPACE,
  description: "An OpenTofu or Terraform module, with its state. It runs its author's code.",
  backEnd: "OpenTofu",
  testedBy: ["opentofu"],
  dialects: GROUPS.map(
    ({ group, family, prefers }): Dialect<WorkspaceSpec, WorkspaceParameters> => ({
      target: WORKSPACE,
      apiVersion: `${group}/v1beta1`,
      kind: "Workspace",
      family,
      provider: "tf",
      parameters: workspaceFields,
      translate: (declaration) => translateWorkspace(declaration, prefers),
    }),
  ),
  nestedReferences: KEY_AND_ROLE,
  secretFields: { vars: {}, env: {} },
  readsSecrets: true,
  outputs: () => ({
    outputs: { description: "The module's outputs, but for the sensitive ones." },
    backend: textOutput("The type of the backend that holds the state, if one does."),
    commit: textOutput("The commit that was last run, for a Remote module."),
  }),
  outputShapesOf: ({ forProvider, config, mayUpdate }) => {
    // A module that is never applied has the outputs of whatever state it finds.
    const outputs = mayUpdate && moduleOutputs(forProvider as WorkspaceParameters, config?.spec as WorkspaceConfig);
    return outputs ? { outputs } : undefined;
  },
  connectionDetails: { "*": "One key for each of the module's outputs, the sensitive ones included." },
  calls: {},
  implementation: workspaceKind,
};

export default definition;
