import type { Definition } from "../../definition.ts";
import { upjetDialects } from "../../shared/dialects.ts";
import { IAM_ROLE } from "../../shared/fields.ts";
import { recordingIgnored } from "../../shared/ignored-fields.ts";
import { arn, secretTags, tagsAll, textOutput } from "../../shared/outputs.ts";
import { callsIn } from "../../shared/permissions.ts";
import { targetPermissions } from "../permissions.ts";
import { targetKind } from "./kind.ts";
import { TARGET, type TargetParameters, type TargetSpec, targetFields, translateTarget } from "./spec.ts";

const definition: Definition<TargetSpec> = {
  name: TARGET,
  description: "A scalable target, which owns the capacity dimension that it scales.",
  backEnd: "native",
  testedBy: ["conformance", "simulation"],
  dialects: upjetDialects<TargetSpec, TargetParameters>({
    target: TARGET,
    versions: ["v1beta1"],
    fields: () => targetFields,
    translate: recordingIgnored(translateTarget),
  }),
  references: { roleArn: [IAM_ROLE] },
  defaultToExternalName: ["resourceId"],
  secretFields: { tags: secretTags },
  outputs: (sameAs) => ({
    id: textOutput("The same as resourceId."),
    arn,
    ...sameAs("region", "serviceNamespace", "resourceId", "scalableDimension"),
    ...sameAs("minCapacity", "maxCapacity", "roleArn", "suspendedState"),
    tagsAll,
  }),
  exclusivePaths: () => ["tags"],
  permissions: targetPermissions,
  calls: callsIn(targetPermissions({ namespace: "dynamodb" }), "application-autoscaling", "dynamodb"),
  replies: {
    DescribeScalableTargets: "ScalableTargets",
    DeregisterScalableTarget: null,
    TagResource: null,
    UntagResource: null,
  },
  implementation: targetKind,
};

export default definition;
