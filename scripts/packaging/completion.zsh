#compdef xresolve

_xresolve_functions() {
  local target=${opt_args[-k]:-${opt_args[--vmlinux]:-${opt_args[-x]:-${opt_args[--exec]:-$line[1]}}}}
  local -a names
  target=${${(Q)target}/#\~\//$HOME/}
  [[ -e $target ]] || return 1
  names=(${(f)"$(${(Q)words[1]} funcs -q -- $target "$PREFIX*" 2>/dev/null)"})
  _wanted functions expl function compadd -a names
}

local curcontext=$curcontext state state_descr line expl subcommand spec MATCH MBEGIN MEND match mbegin mend
local -A opt_args
local -a subcommands=(
  'check:do these probes still work on each target?'
  'lint:would the target accept these lines?'
  'funcs:functions that can be probed'
  'events:static events'
  'lines:source lines that can be probed'
  'vars:variables that can be read at a point'
  'where:an address back to the source'
  'decode:an oops or a trace, with lines and values'
  'info:what the files hold and lack'
  'help:the options and examples of a command'
)
local arches='x86_64 i386 arm armeb arm64 arm64be ppc32 ppc64 ppc64le s390x mips mipsel mips64 mips64el'
arches+=' riscv32 riscv64 loongarch64 sparc64'
local statuses='invalid missing refused partly-refused unverified arg-unavailable inlined partly-inlined cloned'
statuses+=' ambiguous signature-changed type-changed no-baseline field-moved line-changed missed-hits extra-hits folded'
statuses+=' unrecorded address-changed'

if (( CURRENT > 2 && ${subcommands[(I)${(b)words[2]}:*]} )); then
  subcommand=$words[2]
  words[2]=()
  (( CURRENT-- ))
fi
local page=$(${(Q)words[1]} help $subcommand 2>/dev/null)
local formats=${${${${(M)${(f)page}:#  --format FORMAT *}#*FORMAT}//,/}/ or / }

local -a taken specs=(
  "*--arch=[the target's architecture]:architecture:($arches)"
  '*--with=[another file or folder of the same target]:file:_files'
  '(--sysroot --symfs)'{--sysroot,--symfs}"=[the target's root file system]:folder:_directories"
  '*--debug-dir=[a folder of separate debug files]:folder:_directories'
  '--target-path=[the path that a user binary has on the target]:path:'
  "*--cmdline=[the target's kernel command line]:text:"
  '*--target=[a labelled target]:LABEL=PATH:{compset -P "*=" && _files}'
  '(-k --vmlinux)'{-k+,--vmlinux=}'[the kernel, in place of TARGET]:kernel:_files'
  '(-x --exec)'{-x+,--exec=}'[a user binary, in place of TARGET]:binary:_files'
  '*'{-m+,--module=}'[a module, by name or file]:module:_files'
  '(-s --source)'{-s+,--source=}"[the target's source tree]:folder:_directories"
  '*-f+[read specs from a file]:probe list:_files'
  '*'{-D+,--definition=}'[a spec]:spec:_xresolve_functions'
  '(-F --funcs)'{-F-,--funcs=-}'[list functions]::filter:'
  '(-L --line)'{-L+,--line=}'[list source lines]:function:_xresolve_functions'
  '(-V --vars)'{-V+,--vars=}'[list variables]:point:_xresolve_functions'
  '--anchor=[write every vmlinux place from this symbol]:symbol:(_stext _text)'
  "--group=[the events' group]:group:"
  '--instance=[record in this trace instance]:name:'
  '--no-inlines[skip inlined copies]'
  '--max-probes=[the most sites that one spec may have]:number:'
  '--force[also print lines that are refused or unsafe]'
  '--strict[fail on what the files cannot decide]'
  '*--baseline=[an earlier target, or its saved report]:file:_files'
  '--only-new[fail only on what worked on the baseline]'
  '--by-symbol[judge a plain list as a BPF tracer would attach it]'
  "*--fail-on=[fail on these statuses too]:statuses:_sequence compadd - $statuses"
  "*--allow=[do not fail on these statuses]:statuses:_sequence compadd - $statuses"
  '--filter=[keep the names that match]:filter:'
  '--fields[list the fields of each event]'
  '--externs[list globals too]'
  '--range[show where each variable can be read]'
  '--kaslr-offset=[how far the kernel was moved]:offset in hex: '
  "--format=[the output format]:format:($formats)"
  '--bootconfig[print a bootconfig file]'
  '(-o --output)'{-o+,--output=}'[replace this file atomically]:file:_files'
  '--depfile=[write a make rule that lists the inputs]:file:_files'
  '(-j --jobs)'{-j+,--jobs=}'[use this many threads]:number:'
  '(-q --quiet -v --verbose)'{-q,--quiet}'[show errors only]'
  '(-q --quiet -v --verbose)'{-v,--verbose}'[show every detail]'
  '(- *)'{-h,--help}'[show the help]'
  '(- *)--version[show the version]'
)
# A command's page names the options that it takes.
for spec in $specs; do
  [[ ${${spec#\(*\)}#\*} =~ '^(--[a-z-]*[a-z]|-[A-Za-z])' && $page =~ " ${MATCH}[^a-z-]" ]] && taken+=($spec)
done

_arguments -C -s -S $taken '*: :->operand' && return

[[ $state == operand ]] || return 1
if [[ ! $subcommand ]] && (( CURRENT == 2 )); then
  _alternative 'commands:command:{_describe command subcommands}' 'files:target:_files'
elif [[ $subcommand == help ]]; then
  _describe command subcommands
elif [[ $subcommand == (check|lint|decode|info) ]]; then
  _files
else
  _xresolve_functions || _files
fi
