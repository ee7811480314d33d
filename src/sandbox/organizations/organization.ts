import { SECOND } from "../../model/clock.ts";
import { AwsError } from "../errors.ts";
import { after, type Operation } from "../service.ts";
import { oneOf, struct, text } from "../shape.ts";
import { constraintViolation, invalidInput } from "./errors.ts";
import { arnOf } from "./ids.ts";
import { callersOrganization, commit, reading, writing } from "./operation.ts";
import { page } from "./paging.ts";
import { noInput, pageInput, parseInput, SERVICE_OF_POLICY_TYPE } from "./requests.ts";
import { type Organization, SERVICE_CONTROL } from "./state.ts";
import { findOrganization, newOrganization } from "./store.ts";

function organizationReply(organization: Organization): object {
  const { id, featureSet, management } = organization;
  return {
    Organization: {
      Id: id,
      Arn: arnOf(organization, "organization"),
      FeatureSet: featureSet,
      MasterAccountId: management.id,
      MasterAccountArn: arnOf(organization, "account", management.id),
      MasterAccountEmail: management.email,
      // As in AWS, this does not follow the root's policy types.
      AvailablePolicyTypes: featureSet === "ALL" ? [{ Type: SERVICE_CONTROL, Status: "ENABLED" }] : [],
    },
  };
}

const createInput = struct({}, { FeatureSet: oneOf("ALL", "CONSOLIDATED_BILLING") });

export const createOrganization: Operation = {
  write: true,
  run: (input, context) => {
    const { FeatureSet = "ALL" } = parseInput(createInput, input);
    if (findOrganization(context)) {
      throw new AwsError("AlreadyInOrganizationException", "The AWS account is already a member of an organization.");
    }
    const organization = newOrganization(context, FeatureSet);
    organization.finalizedAt = after(context, context.quirks.finalizingOrganization);
    commit(organization, context);
    return organizationReply(organization);
  },
};

/** The one call that a member account may make. */
export const describeOrganization: Operation = {
  write: false,
  run: (_, context) => organizationReply(callersOrganization(context)),
};

export const deleteOrganization = writing(noInput, (_, organization) => {
  if (organization.members.length > 0 || organization.creations.some(({ finished }) => !finished)) {
    throw new AwsError("OrganizationNotEmptyException", "The organization still has member accounts.");
  }
  organization.deleted = true;
  return {};
});

export const enableAllFeatures = writing(noInput, () => {
  throw new AwsError("InvalidInputException", "The sandbox does not model the handshakes of EnableAllFeatures");
});

const accessInput = struct({ ServicePrincipal: text({ min: 1, max: 128, pattern: "[\\w+=,.@-]*" }) });

function checkServiceAccess({ featureSet }: Organization, principal?: string): void {
  if (featureSet !== "ALL") {
    throw constraintViolation("ORGANIZATION_NOT_IN_ALL_FEATURES_MODE", "The organization must have all features.");
  }
  if (principal !== undefined && !/.\.(amazonaws\.com(\.cn)?|amazon\.com)$/.test(principal)) {
    throw invalidInput("UNRECOGNIZED_SERVICE_PRINCIPAL", "You specified an unrecognized service principal.");
  }
}

export const enableServiceAccess = writing(accessInput, ({ ServicePrincipal }, organization, { now }) => {
  checkServiceAccess(organization, ServicePrincipal);
  if (!organization.serviceAccess.some(({ principal }) => principal === ServicePrincipal)) {
    organization.serviceAccess.push({ principal: ServicePrincipal, enabledAt: now });
  }
  return {};
});

export const disableServiceAccess = writing(accessInput, ({ ServicePrincipal }, organization) => {
  checkServiceAccess(organization, ServicePrincipal);
  if (organization.policyTypes.some(({ type }) => SERVICE_OF_POLICY_TYPE[type] === ServicePrincipal))
    throw constraintViolation("POLICY_TYPE_ENABLED_FOR_THIS_SERVICE", "Disable the service's policy type first.");
  organization.serviceAccess = organization.serviceAccess.filter(({ principal }) => principal !== ServicePrincipal);
  return {};
});

export const listServiceAccess = reading(pageInput, (input, organization, context) => {
  checkServiceAccess(organization);
  const principals = organization.serviceAccess.map(({ principal, enabledAt }) => ({
    ServicePrincipal: principal,
    DateEnabled: enabledAt / SECOND,
  }));
  return page("EnabledServicePrincipals", principals, input, context);
});
