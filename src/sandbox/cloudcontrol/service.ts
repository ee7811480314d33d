import type { Service } from "../service.ts";
import { createResource, deleteResource, updateResource } from "./mutations.ts";
import { cancelResourceRequest, getResourceRequestStatus, listResourceRequests } from "./progress.ts";
import { RATES } from "./rates.ts";
import { getResource, listResources } from "./reads.ts";
import { describeType } from "./types.ts";

export const cloudControl: Service = {
  CreateResource: createResource,
  UpdateResource: updateResource,
  DeleteResource: deleteResource,
  GetResource: { write: false, run: getResource },
  ListResources: { write: false, rate: RATES.list, run: listResources },
  GetResourceRequestStatus: { write: false, run: getResourceRequestStatus },
  ListResourceRequests: { write: false, run: listResourceRequests },
  CancelResourceRequest: { write: true, run: cancelResourceRequest },
};

export const cloudFormation: Service = {
  DescribeType: { write: false, rate: RATES.describeType, run: describeType },
};
