apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: store
spec:
  compositeTypeRef: { apiVersion: example.org/v1, kind: XStore }
  mode: Pipeline
  pipeline:
    - step: render
      functionRef: { name: function-patch-and-transform }
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        patchSets:
          - name: common
            patches:
              - { fromFieldPath: spec.region, toFieldPath: spec.forProvider.region }
              - { fromFieldPath: spec.team, toFieldPath: spec.forProvider.tags.team }
        resources:
          - name: items
            base:
              apiVersion: dynamodb.aws.upbound.io/v1beta2
              kind: Table
              spec:
                forProvider:
                  hashKey: id
                  attribute: [{ name: id, type: S }]
                  billingMode: PAY_PER_REQUEST
                  streamEnabled: true
                  streamViewType: NEW_IMAGE
            patches:
              - { type: PatchSet, patchSetName: common }
              - {
                  type: ToCompositeFieldPath,
                  fromFieldPath: status.atProvider.streamArn,
                  toFieldPath: status.streamArn,
                }
          # Holds how far the consumers of the stream have read.
          - name: checkpoints
            base:
              apiVersion: dynamodb.aws.upbound.io/v1beta2
              kind: Table
              spec:
                forProvider:
                  hashKey: shard
                  attribute: [{ name: shard, type: S }]
                  billingMode: PAY_PER_REQUEST
            patches:
              - { type: PatchSet, patchSetName: common }
              - fromFieldPath: status.streamArn
                toFieldPath: spec.forProvider.tags.stream
                policy: { fromFieldPath: Required }
