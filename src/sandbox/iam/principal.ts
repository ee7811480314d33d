import type { Location } from "../names.ts";
import type { Policies } from "./policy.ts";
import { userOf } from "./user.ts";

/** An action that the policies did not allow, whether it was called or only depended on. */
export interface Denial {
  action: string;
  /** `*` where the sandbox does not know the resource. */
  resource: string;
}

/** A caller whom policies restrict. */
export class Principal {
  readonly #policies: Policies;
  readonly #location: Location;
  readonly #denials: Denial[];

  constructor(policies: Policies, location: Location, denials: Denial[]) {
    this.#policies = policies;
    this.#location = location;
    this.#denials = denials;
  }

  isExplicitlyDenied(action: string, resource: string): boolean {
    return this.#policies.evaluate(action, resource) === "explicitDeny";
  }

  /** IAM's message if the action is denied, in which case the denial is logged. */
  refusalOf(action: string, resource = "*"): string | undefined {
    const decision = this.#policies.evaluate(action, resource);
    if (decision === "allowed") return undefined;
    this.#denials.push({ action, resource });
    const reason =
      decision === "explicitDeny"
        ? "with an explicit deny in an identity-based policy"
        : `because no identity-based policy allows the ${action} action`;
    const target = resource === "*" ? "" : ` on resource: ${resource}`;
    return `User: ${userOf(this.#location).Arn} is not authorized to perform: ${action}${target} ${reason}`;
  }
}
