import type { Need } from "../../../model/links.ts";
import type { Problem } from "../../../model/step.ts";
import { forget } from "../../../model/wording.ts";
import { replicaGone } from "./replicas.ts";

interface DeletionInput {
  readonly name: string;
  readonly isProtected: boolean;
  /** Whether the manifest of the table that replaces it under this name switches deletion protection off. */
  readonly successorUnprotects: boolean;
  /** The remedy for a protected table. */
  readonly howToUnprotect: string;
  /** The replicas that the table's own plan does not remove. */
  readonly replicaRegions: readonly string[];
}

interface Deletion {
  readonly loses: string;
  readonly problems: readonly Problem[];
  readonly needs: readonly Need[];
}

export const replicaRemedy = (): string => `Remove that replica first, or ${forget("the table")}.`;

/** Protection is never lifted implicitly (D20). Replicas go first, or one would be left with the only copy of the data. */
export function planDeletion(input: DeletionInput): Deletion {
  const { name, isProtected, successorUnprotects, howToUnprotect, replicaRegions } = input;
  const protection = { cause: `table ${name} has deletion protection on`, remedy: howToUnprotect };
  const needs = replicaRegions.map((region) => replicaGone(name, region, replicaRemedy()));
  return {
    loses: "the table and every item in it",
    problems: isProtected && !successorUnprotects ? [protection] : [],
    needs,
  };
}
