# A small service, as Crossplane's AWS provider spells it. Plan it with:
#   evenkeel plan -f examples/service.yaml --serve '*' --sandbox
apiVersion: s3.aws.upbound.io/v1beta2
kind: Bucket
metadata:
  name: shop-receipts
spec:
  forProvider:
    region: eu-west-1
---
apiVersion: sqs.aws.upbound.io/v1beta1
kind: Queue
metadata:
  name: orders
spec:
  forProvider:
    region: eu-west-1
    name: orders
    visibilityTimeoutSeconds: 60
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: VPC
metadata:
  name: shop
spec:
  forProvider:
    region: eu-west-1
    cidrBlock: 10.0.0.0/16
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata:
  name: shop-a
spec:
  forProvider:
    region: eu-west-1
    cidrBlock: 10.0.1.0/24
    vpcIdRef:
      name: shop
---
apiVersion: iam.aws.upbound.io/v1beta1
kind: Role
metadata:
  name: shop
spec:
  forProvider:
    maxSessionDuration: 3600
    assumeRolePolicy: |
      {
        "Version": "2012-10-17",
        "Statement": [{ "Effect": "Allow", "Action": "sts:AssumeRole", "Principal": { "Service": "ec2.amazonaws.com" } }]
      }
