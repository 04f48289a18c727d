# Reads $trials (row, milliseconds) and $groups (row, label, simulated mean, p10, p90,
# error, its low and high ends). Writes SVG to standard output.
rows = |$groups|
height = 150 + 34 * rows
measured = "#d55e00"
simulated = "#0072b2"
set terminal svg size 1000, height font "sans-serif,13" noenhanced background "white"
set multiplot
set tmargin at screen 1 - 70.0 / height
set bmargin at screen 60.0 / height
set border 3 linecolor "#666666"
set tics nomirror
set grid xtics linecolor "#dddddd" linetype 1
set yrange [rows - 0.4:-0.6]

set lmargin at screen 0.27
set rmargin at screen 0.74
set label 1 "Time to replace a primary: real servers and the model" at screen 0.02, 1 - 20.0 / height font ",16"
set key at screen 0.5, 1 - 48.0 / height center horizontal maxrows 1 reverse Left samplen 2
set xlabel "fault to promotion (s)"
set xrange [0:*]
plot $trials using ($2 / 1000):($1 - 0.3 + 0.25 * rand(0)) with points pointtype 7 pointsize 0.25 \
         linecolor rgb measured title "one real trial", \
     $groups using ($3 / 1000):($1 + 0.2):($4 / 1000):($5 / 1000) with xerrorbars pointtype 5 \
         pointsize 0.4 linewidth 1.5 linecolor rgb simulated title "simulated mean, p10 to p90", \
     $groups using (0):1:ytic(2) with dots linecolor rgb "#666666" notitle

unset label 1
unset key
unset ytics
set border 1
set lmargin at screen 0.78
set rmargin at screen 0.97
set xlabel "error of mean (%), 95% CI"
set xrange [*<-10:10<*]
set xtics 5
set yzeroaxis linetype 1 linecolor "#666666"
plot $groups using (100 * $6):1:(100 * $7):(100 * $8) with xerrorbars pointtype 7 pointsize 0.5 \
         linecolor rgb "#222222"
unset multiplot
