AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  The read-only role that nodemeta audit assumes. Deploy it to one region of each account, since a role is global.

Parameters:
  AuditorArn:
    Type: String
    Description: >-
      Who may assume the role: a role or user that exists, or arn:aws:iam::ACCOUNT:root for anyone in that account
      whose own policy allows it.
    AllowedPattern: ^arn:[a-z-]+:iam::\d{12}:(root|(role|user)/[!-~]+)$
    ConstraintDescription: must be the ARN of an IAM role, of a user, or of an account's root
  RoleName:
    Type: String
    Default: nodemeta-audit
    Description: With another name, give --role to nodemeta audit.
    AllowedPattern: ^[\w+=,.@-]{1,64}$
  RolePath:
    Type: String
    Default: /
    Description: With another path, give --role PATH/NAME to nodemeta audit.
    AllowedPattern: ^/([!-~]+/)?$
  PermissionsBoundaryName:
    Type: String
    Default: ""
    Description: The name, after any path, of a policy in each account that bounds the role.

Conditions:
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundaryName, ""]]

Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Ref RoleName
      Path: !Ref RolePath
      Description: Lets nodemeta audit read node groups, Auto Scaling groups and launch templates.
      PermissionsBoundary: !If
        - HasBoundary
        - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}
        - !Ref AWS::NoValue
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              AWS: !Ref AuditorArn
            Action: sts:AssumeRole
      Policies:
        - PolicyName: read-node-groups
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: ReadThisAccount
                Effect: Allow
                Action:
                  - autoscaling:DescribeAutoScalingGroups
                  - autoscaling:DescribeLaunchConfigurations
                  - ec2:DescribeImages
                  - ec2:DescribeInstanceTypes
                  - ec2:DescribeLaunchTemplateVersions
                  - ec2:DescribeLaunchTemplates
                  - ec2:DescribeRegions
                  - ec2:GetInstanceMetadataDefaults
                  - eks:DescribeCluster
                  - eks:DescribeNodegroup
                  - eks:ListClusters
                  - eks:ListNodegroups
                Resource: "*"

Outputs:
  RoleArn:
    Value: !GetAtt Role.Arn
