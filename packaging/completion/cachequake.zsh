#compdef cachequake
local -a offers=(${(f)"$(${~words[1]} complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
offers=(${offers/$'\t'/:})
local -a open=(${(M)offers:#[^:]#[.=]:*}) whole=(${offers:#[^:]#[.=]:*})
_describe cachequake whole -- open -S '' || { compset -P '*='; _files }
