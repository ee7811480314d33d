// In a file of its own, so that code which needs only the name does not load the kind and its SDKs.
export const RESOURCE = "cloudcontrol.Resource";
