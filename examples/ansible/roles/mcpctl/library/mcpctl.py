#!/usr/bin/python

DOCUMENTATION = r"""
module: mcpctl
short_description: Make the MCP servers of AI clients match a spec
description:
  - Runs C(mcpctl apply), or in check mode C(mcpctl plan), and reports its result.
options:
  spec:
    description: The path of mcp.hcl.
    type: path
    required: true
  home:
    description: The home to act on. Run as root, mcpctl becomes its owner.
    type: path
  variables:
    description: Values for the spec's variables.
    type: dict
    default: {}
  executable:
    description: The mcpctl to run.
    type: path
    default: mcpctl
  link:
    description: The path by which the clients' entries start mcpctl.
    type: path
  staged:
    description: In check mode, a folder with the files that would have replaced the spec's.
    type: path
"""

RETURN = r"""
changes:
  description: The changes of mcpctl's JSON result. Values that may be secrets are masked.
  type: list
  returned: always
failures:
  description: Its failures.
  type: list
  returned: always
"""

import json
import os

from ansible.module_utils.basic import AnsibleModule


def command(module):
    params = module.params
    argv = [params["executable"]] + (["plan"] if module.check_mode else ["apply", "-y"])
    argv += ["--json", "--file", params["spec"]]
    if params["home"]:
        argv += ["--home", params["home"]]
    if params["staged"] and module.check_mode:
        argv += ["--staged", params["staged"]]
    for name, value in params["variables"].items():
        if not isinstance(value, str):
            # mcpctl reads this as an HCL expression, in which a string is a template.
            value = json.dumps(value, ensure_ascii=False).replace("${", "$${").replace("%{", "%%{")
        argv += ["--var", "%s=%s" % (name, value)]
    return argv


def as_diff(change):
    def text(entry):
        return "" if entry is None else json.dumps(entry, indent=2, sort_keys=True) + "\n"

    header = "%s: %s" % (change["file"], change.get("server") or change["kind"])
    before, after = text(change["before"]), text(change["after"])
    if before == after:  # Only a masked value differs.
        after += "# %s\n" % change.get("note", change["reason"])
    return dict(before_header=header, after_header=header, before=before, after=after)


def reason(failure):
    where = failure["client"] + ": " if failure.get("client") else ""
    return "%s%s (%s; %s)" % (where, failure["error"], failure["code"], failure["hint"])


def main():
    module = AnsibleModule(
        argument_spec=dict(
            spec=dict(type="path", required=True),
            home=dict(type="path"),
            variables=dict(type="dict", default={}),
            executable=dict(type="path", default="mcpctl"),
            link=dict(type="path"),
            staged=dict(type="path"),
        ),
        supports_check_mode=True,
    )
    home, link = module.params["home"], module.params["link"]
    if home and not os.path.isdir(home):
        if module.check_mode:  # An earlier task may be about to create the user.
            module.exit_json(changed=True, changes=[], failures=[], msg="%s does not exist yet" % home)
        module.fail_json(msg="the home %s does not exist" % home)

    status, stdout, stderr = module.run_command(
        command(module), cwd="/", expand_user_and_vars=False, environ_update={"MCPCTL_PROGRAM": link} if link else None
    )
    try:
        report = json.loads(stdout)
    except ValueError:
        module.fail_json(msg="mcpctl gave no result: %s" % stderr, rc=status)
    if report["format_version"] != 1:
        module.fail_json(msg="this role cannot read mcpctl's format %s" % report["format_version"])

    for warning in report.get("warnings", []):
        module.warn(warning["message"])
    result = dict(changed=report["changed"], changes=report["changes"], failures=report["failures"])
    if module._diff:
        result["diff"] = [as_diff(change) for change in report["changes"]]
    if status != 0:
        module.fail_json(msg="\n".join(map(reason, report["failures"])) or stderr, rc=status, **result)
    module.exit_json(**result)


if __name__ == "__main__":
    main()
