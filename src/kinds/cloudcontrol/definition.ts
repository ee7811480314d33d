import type { Definition } from "../definition.ts";
import { upjetDialects } from "../shared/dialects.ts";
import { IAM_ROLE, KEY_AND_ROLE } from "../shared/fields.ts";
import { textOutput } from "../shared/outputs.ts";
import { resourceKind } from "./kind.ts";
import { RESOURCE } from "./name.ts";
import { type ResourceParameters, type ResourceSpec, resourceFields, translateResource } from "./spec.ts";

const CLOUD_CONTROL_REPLIES = {
  GetResource: "ResourceDescription",
  ListResources: "ResourceDescriptions",
  GetResourceRequestStatus: "ProgressEvent.OperationStatus",
  ListResourceRequests: "ResourceRequestStatusSummaries",
  CreateResource: "ProgressEvent.RequestToken",
  UpdateResource: "ProgressEvent.RequestToken",
  DeleteResource: "ProgressEvent.RequestToken",
};

/** Its permissions are in each type's schema, so the implementation supplies them. */
const definition: Definition<ResourceSpec> = {
  name: RESOURCE,
  description: "A resource of any type that AWS Cloud Control can provision.",
  backEnd: "Cloud Control",
  testedBy: ["conformance", "simulation"],
  dialects: upjetDialects<ResourceSpec, ResourceParameters>({
    target: RESOURCE,
    versions: ["v1beta1"],
    fields: () => resourceFields,
    translate: translateResource,
  }),
  references: { roleArn: [IAM_ROLE] },
  nestedReferences: KEY_AND_ROLE,
  secretFields: { desiredState: { changes: [""], outputs: ["properties"], privateState: ["sent"] } },
  outputs: (sameAs) => ({
    id: textOutput("Its Cloud Control identifier."),
    ...sameAs("typeName", "region"),
    properties: { description: "Its properties and attributes as Cloud Control reads them, such as properties.Arn." },
  }),
  connectionDetails: { arn: "Its ARN, if its type has one." },
  exclusivePaths: () => undefined,
  calls: { cloudcontrol: Object.keys(CLOUD_CONTROL_REPLIES), cloudformation: ["DescribeType"] },
  replies: { ...CLOUD_CONTROL_REPLIES, DescribeType: "DescribeTypeResult" },
  importer: {
    argument: "a Cloud Control type such as AWS::SQS::Queue",
    pattern: /^\w+::\w+::\w+$/,
    takesListInput: true,
    load: async (typeName, listInput) => (await import("./import/resources.ts")).resourcesSource(typeName, listInput),
  },
  implementation: resourceKind,
};

export default definition;
