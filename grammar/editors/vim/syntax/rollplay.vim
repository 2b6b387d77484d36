" Highlighting for rollplay's .play files. A test compares the lists of words with grammar/rollplay.pest.

if exists("b:current_syntax")
  finish
endif

" Of two matches that start together, the later wins.
syntax match rollplayCall "\<\h\w*\ze("
" These words may also name a variable, a field, a parameter or a key.
syntax match rollplayStatement "\v[.]@1<!<%(use|input|let|play|task|flow|fn|type|module|if|else|for|do|rescue|always|yield|set|barrier|handler|flush|test|mock|invariant)>[=:.]@!"
syntax match rollplaySetting "\v%(^|\{)@1<=\s*<%(hosts|serial\s+by|serial|window|order\s+by|max_fail|lockstep)>[=:.,)]@!"
syntax match rollplayModifier "\v%(%(^|[^=:,|[:space:]])\s+)@80<=<%(as|when|until|retries|delay|timeout|changed_when|failed_when|ignore_errors|readonly|on|once|throttle|become|env|tags|notify|async|secret|require|per)>%([=:.,)]|\s+\=)@!"
syntax match rollplayAnsible "\v%(%(^|[^=:,|[:space:]])\s+)@80<=<%(vars|defaults|params|roles|role|allow_duplicates|dynamic|register|loop_control|loop|break_when|listen|become_user|check_mode|diff|run_once|ignore_when|ignore_unreachable|any_errors_fatal|delegate_facts|gather_facts|force_handlers|merge_vars)>%([=:.,()]|\s+\=)@!"
syntax match rollplayProgram "\v%([)"']\s|from\s)@5<=%(from|ansible|predicts)>"
syntax match rollplayOperator "\v[.]@1<!<%(and|or|not|in|is)>"
syntax match rollplayConstant "\v[.]@1<!<%(true|false|none|True|False|None)>"
syntax match rollplayBuiltin "\v[.]@1<!<%(host|groups|inventory|run|omit)>[=:]@!"
syntax match rollplayType "\v%(\w:\s)@3<=<%(string|int|float|bool|list|map|duration|version|secret|any)>\ze\s*%([=,)#]|$)"
syntax match rollplayFilter "\v%(\|\s?)@2<=\h\w*"
syntax match rollplayNumber "\v<\d%(\w|\.\d)*"

syntax match rollplayComment "#.*" contains=@Spell
syntax match rollplayDoc "#[#!].*" contains=@Spell

syntax region rollplayRawString start=+'+ end=+'+ oneline
syntax region rollplayString start=+"+ end=+"+ end=+$+ contains=rollplayEscape,rollplayInterpolation
syntax region rollplayString start=+"""+ end=+"""+ contains=rollplayEscape,rollplayInterpolation
syntax match rollplayEscape +\v\\%(\{\{|[\\"nrt]|x\x{2}|u\x{4})+ contained
syntax region rollplayInterpolation matchgroup=rollplayBraces start="{{" end="}}" contained contains=@rollplayValue
" So that a map's braces do not end the interpolation.
syntax region rollplayMap start="{" end="}" contained contains=@rollplayValue
syntax keyword rollplayInlineIf contained if else
syntax cluster rollplayValue contains=rollplayCall,rollplayInlineIf,rollplayOperator,rollplayConstant,rollplayBuiltin,rollplayFilter,rollplayNumber,rollplayRawString,rollplayString,rollplayMap

" The two ends of a long string look alike.
syntax sync fromstart

highlight default link rollplayCall Function
highlight default link rollplayStatement Statement
highlight default link rollplayInlineIf Statement
highlight default link rollplaySetting Keyword
highlight default link rollplayModifier Keyword
highlight default link rollplayAnsible Keyword
highlight default link rollplayProgram Keyword
highlight default link rollplayOperator Operator
highlight default link rollplayConstant Boolean
highlight default link rollplayBuiltin Identifier
highlight default link rollplayType Type
highlight default link rollplayFilter Function
highlight default link rollplayNumber Number
highlight default link rollplayComment Comment
highlight default link rollplayDoc SpecialComment
highlight default link rollplayRawString String
highlight default link rollplayString String
highlight default link rollplayEscape SpecialChar
highlight default link rollplayBraces Special

let b:current_syntax = "rollplay"
