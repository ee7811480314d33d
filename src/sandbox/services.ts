import { autoScaling } from "./autoscaling/service.ts";
import { cloudControl, cloudFormation } from "./cloudcontrol/service.ts";
import { dynamodb } from "./dynamodb/service.ts";
import { iam, sts } from "./identity.ts";
import { kms } from "./kms.ts";
import { organizations } from "./organizations/service.ts";
import type { Operation, Service } from "./service.ts";

/** By signing name. */
const SERVICES = new Map<string, Service>(
  Object.entries({
    "application-autoscaling": autoScaling,
    cloudcontrolapi: cloudControl,
    cloudformation: cloudFormation,
    dynamodb,
    iam,
    kms,
    organizations,
    sts,
  }),
);

export function findOperation(serviceName: string, action: string): Operation | undefined {
  const service = SERVICES.get(serviceName);
  return service && Object.hasOwn(service, action) ? service[action] : undefined;
}
