import type { IrregularTypes } from "../facts.ts";
import { ANALYTICS } from "./analytics.ts";
import { APPLICATIONS } from "./applications.ts";
import { COMPUTE } from "./compute.ts";
import { DATABASES } from "./databases.ts";
import { EC2 } from "./ec2.ts";
import { IAM } from "./iam.ts";
import { MESSAGING } from "./messaging.ts";
import { NETWORKING } from "./networking.ts";
import { OPERATIONS } from "./operations.ts";
import { S3 } from "./s3.ts";
import { SECURITY_GROUPS } from "./security-groups.ts";

export const IRREGULAR: IrregularTypes = {
  ...ANALYTICS,
  ...APPLICATIONS,
  ...COMPUTE,
  ...DATABASES,
  ...EC2,
  ...IAM,
  ...MESSAGING,
  ...NETWORKING,
  ...OPERATIONS,
  ...S3,
  ...SECURITY_GROUPS,
};
