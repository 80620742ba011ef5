"""Prints a template as JSON, after the real SAM transform if it asks for one."""

import json
import sys

from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
from samtranslator.yaml_helper import yaml_parse

with open(sys.argv[1], encoding="utf-8") as source:
    template = yaml_parse(source.read())
if "Transform" in template:
    for resource in template["Resources"].values():
        if "CodeUri" in resource.get("Properties", {}):  # as sam deploy does
            resource["Properties"]["CodeUri"] = "s3://bucket/code.zip"
    template = Translator({}, Parser()).translate(template, {})
json.dump(template, sys.stdout)
