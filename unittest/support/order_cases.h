// Scripts of order parameters on groups A and B, for the engine tests and the LAMMPS tests alike.
#pragma once

#include <string>
#include <vector>

namespace oracle {

inline const std::string bonds = " r0 3 cutoff 4.4 ";
inline const std::string q6 = "q all gpucoord/steinhardt" + bonds + ";";

// It is exactly zero below 0.3, so that some sites are absent.
inline const std::string ordered = " filter c_q morethan { switch cubic d0 0.3 cutoff 0.45 } ";

inline const std::vector<std::string> single_styles = {
    "s A gpucoord/steinhardt" + bonds,
    "s A gpucoord/steinhardt degree 3 group B" + bonds,
    "s all gpucoord/steinhardt degree 4 global yes switch step cutoff 4.1",
    "s A gpucoord/steinhardt degree 7 global yes group B exclude molecule" + bonds,
    "s all gpucoord/fccubic" + bonds,
    "s A gpucoord/fccubic alpha 27 angles 20 -35 110 group B exclude molecule" + bonds,
    "s all gpucoord/environment lattice fcc 3.6 sigma 0.45",
    "s A gpucoord/environment lattice bcc 3 sigma 0.6 group B" + bonds,
    "s A gpucoord/cluster cutoff 2.9",
    "s all gpucoord/cluster cutoff 2.3 rank 2 exclude molecule"};

inline const std::vector<std::string> chains = {
    q6 + "l all gpucoord/local average c_q" + bonds,
    q6 + "l all gpucoord/local dot c_q switch cubic d0 2 cutoff 3.9 reduce morethan { switch cubic "
         "d0 0.02 cutoff 0.3 }",
    q6 + "l all gpucoord/local average c_q global yes" + bonds,
    q6 + "l all gpucoord/local average c_q" + bonds + "; m all gpucoord/local dot c_l" + bonds,
    "n A gpucoord group B" + bonds + "; l all gpucoord/local average c_n reduce moment 2" + bonds,
    "f A gpucoord/fccubic exclude molecule" + bonds + "; l all gpucoord/local average c_f" + bonds,
    "a A gpucoord/steinhardt degree 9" + bonds + "; b B gpucoord/steinhardt degree 9" + bonds +
        "; l all gpucoord/local dot c_a neighbors c_b" + bonds,
    q6 + "n all gpucoord apply both" + ordered + bonds,
    q6 + "s all gpucoord/steinhardt degree 4 global yes" + ordered + bonds,
    q6 + "l all gpucoord/local dot c_q apply both" + ordered + bonds,
    q6 + "w all gpucoord/fccubic" + ordered + bonds +
        "; e A gpucoord/environment lattice sc 2.6 sigma 0.45 neighbors c_w",
    q6 + "c all gpucoord/cluster cutoff 3.4" + ordered,
    q6 + "c all gpucoord/cluster cutoff 3.4 count weights" + ordered,
    q6 + "l all gpucoord/local average c_q" + ordered + bonds +
        "; c all gpucoord/cluster cutoff 3.4 of c_l",
    q6 + "c all gpucoord/cluster cutoff 3.4 count weights" + ordered +
        "; f all gpucoord/fccubic sites c_c reduce sum" + bonds};

inline const std::vector<std::string> regions = {
    "s A gpucoord/steinhardt origin 3 sphere { switch cubic d0 2 cutoff 5 }" + bonds,
    "s A gpucoord/fccubic origin 5 slab z -2 1.5 0.6 reduce sum" + bonds,
    "n A gpucoord group B origin 1 slab x -1 3 1.5 triangular y -3 2 0.5 outside yes" + bonds,
    "n all gpucoord origin 7 sphere 4 6 12 nmax 5 apply neighbors reduce moment 2" + bonds,
    "s A gpucoord/steinhardt origin point 1 4 -2 sphere 4 6 12 nmax 5 apply both" + bonds,
    "n A gpucoord origin 1,3,9 whole chain slab y -2 2 0.5 sphere 4 6 12 nmax 5" + bonds};

// support/expressions.h has each expression.
inline const std::vector<std::string> expressions = {
    "p all gpucoord/pair sin(2.7*r)/(2.7*r) cutoff 4.4",
    "p A gpucoord/pair sin(2.7*r)/(2.7*r) cutoff 4.4 group B reduce moment 2",
    "p A gpucoord/pair (1-(r/3)^6)/(1-(r/3)^12) cutoff 4.4 reduce mean",
    "p A gpucoord/pair (dx*dy+dz+2)/r^2 cutoff 4.4",
    "p A gpucoord/pair (dx*dy+dz+2)/r^2 cutoff 4.4 group B exclude molecule reduce mean",
    q6 + "p all gpucoord/pair wi*wj*exp(-r^2/8) cutoff 4.4 with w c_q",
    q6 + "p A gpucoord/pair wi*wj*exp(-r^2/8) cutoff 4.4 group B with w c_q reduce softmax 0.5",
    "n B gpucoord" + bonds + "; p A gpucoord/pair wj^2*exp(-r^2/8) cutoff 4 group B with w c_n",
    q6 + "f all gpucoord/fccubic" + bonds +
        "; p all gpucoord/pair (ui-wj)^2*(3+dz)/r cutoff 4 with u c_f w c_q apply both" + ordered,
    q6 + "p all gpucoord/pair sin(2.7*r)/(2.7*r) cutoff 4.4 apply neighbors" + ordered,
    q6 + "n all gpucoord" + bonds + "; m all gpucoord/map w*tanh(u) with w c_q with u c_n",
    q6 + "n A gpucoord group B" + bonds +
        "; m all gpucoord/map w*tanh(u) with w c_n u c_q reduce mean",
    q6 + "m B gpucoord/map 1/(1+w) with w c_q reduce moment 2",
    q6 + "m all gpucoord/map 1/(1+w) with w c_q reduce mean" + ordered,
    "n all gpucoord/pair 1*exp(-r^2/8) cutoff 4.4; m all gpucoord/map 1/(1+w) with w c_n;"
    "p all gpucoord/pair wj^2*exp(-r^2/8) cutoff 4.4 with w c_m; l all gpucoord/local average c_p" +
        bonds};

inline const std::vector<std::string> structures = {
    "s all gpucoord/entropy radius 3.9 sigma 0.17",
    "s A gpucoord/entropy radius 3.5 sigma 0.27 points 41 density 0.07",
    "s all gpucoord/entropy radius 4.4 sigma 0.3 local yes",
    "s A gpucoord/entropy radius 4.4 sigma 0.3 local yes density 0.05; l all gpucoord/local "
    "average c_s reduce moment 2" +
        bonds,
    q6 + "s all gpucoord/entropy radius 4.4 sigma 0.3 local yes" + ordered,
    "s all gpucoord/structure debye 2.3 cutoff 4.4",
    "s A gpucoord/structure debye 1.7 cutoff 4 group B reduce moment 2",
    "s A gpucoord/structure vector 2 -1 3"};

// Every atom must be in a molecule of three.
inline const std::string molecules = " center group1 per molecule whole chain ";
inline const std::vector<std::string> expressions_of_axes = {
    "p all gpucoord/pair (cosij+0.5)^2*exp(-r^2/8) cutoff 5 axis 1 3" + molecules,
    "n all gpucoord r0 4 cutoff 5" + molecules +
        "; p all gpucoord/pair wi*cosij+wj/r cutoff 5 axis 3 2 reduce mean with w c_n" + molecules,
    "s all gpucoord/entropy radius 4.1 sigma 0.43 cossigma 0.27 axis 1 2" + molecules,
    "s all gpucoord/entropy radius 4.1 sigma 0.43 points 15 cossigma 0.2 cospoints 8 updown yes "
    "axis 3 1" +
        molecules,
    "s all gpucoord/smac r0 4 cutoff 5 axis 1 3 kernel 180 40 kernel 50 25 morethan 2 6 12" +
        molecules};

// Their thresholds suit q6.
inline const std::vector<std::string> order_reductions = {"sum",
                                                          "mean",
                                                          "lessthan 0.5 4 10",
                                                          "morethan { switch smap r0 0.4 a 4 b 6 }",
                                                          "between 0.4 0.6 0.05",
                                                          "moment 2",
                                                          "moment 3",
                                                          "softmax 0.1",
                                                          "softmin 0.1",
                                                          "min 2",
                                                          "lowest",
                                                          "highest"};

} // namespace oracle
