if exists('b:current_syntax')
  finish
endif

let s:after = '[ \t]*\%(([^()]*)[ \t]*\)\=:'
let s:header = '^\%(system\|user\|assistant\|tool_call\|tool_result\|comment\|error\|audio\|[suac]\|t[cr]\|err\|au\)' . s:after

" References are shown only in the roles where they are expanded.
for [s:group, s:roles, s:more] in [
      \ ['chatTemplate', 'system\|s\|user\|u', 'contains=chatReference,chatEscape'],
      \ ['chatAssistant', 'assistant\|a\|audio\|au', ''],
      \ ['chatCall', 'tool_call\|tc', ''],
      \ ['chatResult', 'tool_result\|tr', ''],
      \ ['chatComment', 'comment\|c', 'contains=chatReference,chatEscape'],
      \ ['chatError', 'error\|err', ''],
      \ ]
  execute 'syntax region' s:group 'matchgroup=chatHeader start=/^\%(' . s:roles . '\)' . s:after . '/'
        \ 'end=/\%(' . s:header . '\)\@=/ keepend' s:more
endfor

syntax match chatReference /@@\={\%(\\.\|[^}]\)*}\|\w\@1<!@@\=[^[:space:]@{]*[[:alnum:]/_]/ contained
syntax match chatEscape /\\@\+/ contained
syntax sync fromstart

highlight default link chatHeader Statement
highlight default link chatReference Identifier
highlight default link chatEscape SpecialChar
highlight default link chatCall Function
highlight default link chatResult String
highlight default link chatComment Comment
highlight default link chatError ErrorMsg

let b:current_syntax = 'chat'
