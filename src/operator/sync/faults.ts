import type { Fault } from "../../engine/graph/node.ts";
import type { Address } from "../../model/address.ts";
import { describeProblems } from "../../model/outcome.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import { isTerminating, withoutCredentials } from "./deletion.ts";
import { failing, type Notice, waiting } from "./disposition.ts";

export interface Others {
  objectAt(address: Address): ManagedObject | undefined;
  /** Whether its own status says what is wrong with it. If not, it is only waiting for a call to end. */
  hasProblem(object: ManagedObject): boolean;
}

/** The engine writes no record for a resource that it cannot start, so its object has to say why. */
export function noticeOfFault(
  fault: Fault,
  object: ManagedObject,
  isRemoval: boolean,
  others: Others,
): Notice | undefined {
  switch (fault.type) {
    case "busy":
      return undefined;
    case "locating":
      return waiting("Waiting for AWS to say which account its credentials are for, or to send its schema.");
    case "cycle":
      return failing(`It is not reconciled, because ${describeProblems([fault.problem])}`);
    case "location":
    case "store": {
      const message = describeProblems([fault.problem]);
      if (isRemoval && fault.type === "location") return failing(withoutCredentials(object, message));
      return { ...failing(message), isTransient: fault.isTransient };
    }
    case "claimant":
      return waiting(
        `Its deletion waits for ${fault.on}, which may name the same resource and is not reconciled yet. See that object's status, or delete it too.`,
      );
    case "dependency": {
      const other = others.objectAt(fault.on);
      if (other && isTerminating(other))
        return failing(`It refers to ${fault.on}, which is being deleted. Point it elsewhere, or make that again.`);
      const message = `It waits for ${fault.on}, which cannot be reconciled. See that object's status.`;
      return other && others.hasProblem(other) ? waiting(message) : undefined;
    }
  }
}
