# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
#
# bash completion for arbelctl.

_arbelctl() {
	local cur prev words cword command choices word
	# The colons of a PCI address do not end a word.
	_init_completion -n : || return

	case $prev in
	-o | --report) _filedir; return ;;
	-i | --interval) return ;;
	esac
	for word in "${words[@]:1:cword-1}"; do
		[[ $command || $word == -* ]] || command=$word
	done
	case $command,$cur in
	,*) choices="status bind unbind top selftest --help --version" ;;
	status,-*) choices="--check --json" ;;
	bind,-* | unbind,-*) choices="--all --force" ;;
	top,-*) choices="--once --interval --json" ;;
	selftest,-*) choices="--all --json --report" ;;
	*) choices=$(arbelctl status 2>/dev/null | awk '/^[0-9a-f]/; $1 == "ipoib" { print $2 }') ;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
	__ltrim_colon_completions "$cur"
}

complete -F _arbelctl arbelctl
