import { AwsError } from "../errors.ts";
import { after, type Context, type Operation } from "../service.ts";
import type { Shape } from "../shape.ts";
import { parseInput } from "./requests.ts";
import type { Organization } from "./state.ts";
import { findOrganization, saveOrganization } from "./store.ts";

const WRITE_DURATION = 200;

type Handler<Input> = (input: Input, organization: Organization, context: Context) => object;

export function callersOrganization(context: Context): Organization {
  const organization = findOrganization(context);
  if (organization) return organization;
  throw new AwsError("AWSOrganizationsNotInUseException", "Your account is not a member of an organization.");
}

function managedOrganization(context: Context): Organization {
  const organization = callersOrganization(context);
  if (organization.management.id === context.account) return organization;
  throw new AwsError("AccessDeniedException", "You don't have permissions to access this resource.");
}

export function commit(organization: Organization, context: Context): void {
  organization.busyUntil = after(context, WRITE_DURATION);
  context.onSuccess(() => saveOrganization(context.world, organization));
}

export function reading<Input>(shape: Shape<Input>, handle: Handler<Input>): Operation {
  return {
    write: false,
    run: (input, context) => handle(parseInput(shape, input), managedOrganization(context), context),
  };
}

/** The handler changes a copy, which replaces the organization only if the call succeeds. */
export function writing<Input>(shape: Shape<Input>, handle: Handler<Input>): Operation {
  return {
    write: true,
    run: (input, context) => {
      const request = parseInput(shape, input);
      const draft = structuredClone(managedOrganization(context));
      // O4
      if (context.now < (draft.busyUntil ?? context.now)) {
        throw new AwsError(
          "ConcurrentModificationException",
          "AWS Organizations can't complete your request because it conflicts with another attempt to modify the " +
            "same entity. Try again later.",
        );
      }
      const reply = handle(request, draft, context);
      commit(draft, context);
      return reply;
    },
  };
}
